"""What `matching` does when a lower package calls a hook."""

from cases import hooks
from matching import casework, enrolment, minor_stops, readiness, upgrade, watch_approval
from matching import hooks as own
from matching.crawl import reports
from matching.stops import candidates, restoring
from matching.stops.journal import LIFTED, STOPPED
from protection import installation
from protection.jobs import journal
from protection.portal import frame


def connect() -> None:
    hooks.search_changed.connect(enrolment.sync)
    hooks.hold_released.connect(casework.discard_dismissed)
    hooks.next_step.connect(casework.next_step)
    hooks.erasing.connect(casework.erase)
    hooks.export.connect(casework.export)
    hooks.summary.connect(casework.summary)
    hooks.panels.connect(casework.panel)
    hooks.to_do.connect(casework.to_do)
    hooks.to_do.connect(reports.to_do)
    hooks.minor_stopped.connect(minor_stops.stopped)
    hooks.minor_lifted.connect(minor_stops.lifted)
    hooks.hold_released.connect(minor_stops.purge_what_a_hold_kept)
    hooks.erasing.connect(minor_stops.hand_over)
    hooks.stopped_from_elsewhere.connect(minor_stops.from_elsewhere)
    hooks.unapproved_watch_lists.connect(watch_approval.unapproved)
    hooks.watch_list_approved.connect(watch_approval.start_searching)
    own.holdings_at.connect(candidates.holdings_at)
    own.all_holdings.connect(candidates.all_holdings)
    own.shown_on.connect(candidates.shown_on)
    own.stop_widened.connect(minor_stops.widened)
    installation.upgrade_data.connect(upgrade.run)
    journal.repeats(STOPPED)(restoring.stop_again)
    journal.repeats(LIFTED)(restoring.lift_again)
    frame.warnings.connect(readiness.warning)
