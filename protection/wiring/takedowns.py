"""What `takedowns` does when a lower package calls a hook."""

from cases import hooks as cases
from matching import hooks as matching
from takedowns import casework, evidence_loss, holdings, next_step, reactions, upgrade


def connect() -> None:
    matching.confirmed.connect(reactions.confirmed)
    matching.unconfirmed.connect(reactions.unconfirmed)
    matching.client_confirmed.connect(reactions.client_confirmed)
    matching.client_unconfirmed.connect(reactions.client_unconfirmed)
    matching.places_unconfirmed.connect(reactions.places_unconfirmed)
    matching.evidence_of_places.connect(reactions.evidence_of_places)
    matching.holdings_at.connect(holdings.holdings_at)
    matching.all_holdings.connect(holdings.all_holdings)
    matching.shown_on.connect(holdings.shown_on)
    matching.stop_widened.connect(reactions.minor_stopped)
    matching.stop_lifted.connect(reactions.minor_lifted)
    matching.upgrading.connect(upgrade.run)
    cases.urls_repeated.connect(reactions.urls_repeated)
    cases.urls_added.connect(reactions.urls_added)
    cases.work_stopped.connect(reactions.work_stopped)
    cases.work_resumed.connect(reactions.work_resumed)
    cases.consent_withdrawn.connect(evidence_loss.consent_withdrawn)
    cases.hold_released.connect(evidence_loss.hold_released)
    cases.evidence_at_stake.connect(evidence_loss.at_stake)
    cases.next_step.connect(next_step.for_case)
    cases.erasing.connect(reactions.erasing)
    cases.panels.connect(casework.panel)
    cases.summary.connect(casework.summary)
    cases.export.connect(casework.export)
    cases.to_do.connect(casework.to_do)
