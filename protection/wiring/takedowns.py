"""What `takedowns` does when a lower package calls a hook."""

from cases import hooks as cases
from matching import hooks as matching
from protection.portal import frame
from protection.runtime import installation
from takedowns import receivers, upgrade
from takedowns.evidence import loss, threat_screenshots
from takedowns.findings import occurrences
from takedowns.findings.in_steps import second_looks
from takedowns.findings.own_media import stops
from takedowns.inbox import listing as inbox
from takedowns.ledgers import former_records
from takedowns.reports import case_counts, case_summary, next_step
from takedowns.reports.monthly import freezing, harms
from takedowns.sites import notes


def connect() -> None:
    matching.confirmed.connect(receivers.confirmed)
    matching.unconfirmed.connect(receivers.unconfirmed)
    matching.client_confirmed.connect(receivers.client_confirmed)
    matching.client_unconfirmed.connect(receivers.client_unconfirmed)
    matching.places_unconfirmed.connect(receivers.places_unconfirmed)
    matching.evidence_of_places.connect(receivers.evidence_of_places)
    matching.occurrences_at.connect(occurrences.occurrences_at)
    matching.all_occurrences.connect(occurrences.all_occurrences)
    matching.all_occurrences.connect(stops.all_occurrences)
    matching.shown_on.connect(occurrences.shown_on)
    matching.stop_widened.connect(receivers.minor_stopped)
    matching.stop_lifted.connect(receivers.minor_lifted)
    matching.occurrences_at.connect(threat_screenshots.occurrences_at)
    matching.all_occurrences.connect(threat_screenshots.all_occurrences)
    matching.stop_widened.connect(threat_screenshots.stop_widened)
    matching.stop_lifted.connect(threat_screenshots.stop_lifted)
    matching.upgrading.connect(upgrade.run)
    matching.upgrading.connect(upgrade.learn_tickets)
    installation.upgrade_data.connect(upgrade.find_holders)
    cases.terms_changed.connect(second_looks.terms_changed)
    cases.terms_ending.connect(notes.strike_names)
    cases.search_changed.connect(second_looks.references_changed)
    cases.urls_repeated.connect(receivers.urls_repeated)
    cases.urls_added.connect(receivers.urls_added)
    cases.work_stopped.connect(receivers.work_stopped)
    cases.work_resumed.connect(receivers.work_resumed)
    cases.urgency_changed.connect(receivers.urgency_changed)
    cases.consent_withdrawn.connect(loss.consent_withdrawn)
    cases.hold_released.connect(loss.hold_released)
    cases.evidence_at_stake.connect(loss.at_stake)
    cases.next_step.connect(next_step.for_case)
    cases.erasing.connect(freezing.erasing)  # first, while the case's rows are whole
    cases.erasing.connect(receivers.erasing)
    cases.erasing.connect(former_records.forget)
    cases.work_resumed.connect(former_records.note_resumed)
    cases.export.connect(former_records.export)
    cases.rows_to_erase.connect(receivers.rows_to_erase)
    cases.finding_counts.connect(case_counts.findings)
    cases.notices_waiting.connect(case_counts.notices)
    cases.to_do.connect(inbox.to_do)
    frame.warnings.connect(inbox.warning)
    cases.panels.connect(case_summary.panel)
    cases.panels.connect(harms.panel)
    cases.export.connect(harms.export)
    cases.summary.connect(case_summary.summary)
    cases.export.connect(case_summary.export)
