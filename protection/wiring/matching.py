"""What `matching` does when a lower package calls a hook."""

from cases import hooks
from matching import hooks as own
from matching import receivers, upgrade
from matching.crawl.sources import approvals, coverage, reports
from matching.review import minor_stops
from matching.search import catching_up, enrolment, generations, model_status
from matching.stops import candidates, restoring
from matching.stops.journal import LIFTED, STOPPED
from matching.watchlist import approval
from protection.jobs import journal
from protection.portal import frame
from protection.runtime import installation


def connect() -> None:
    hooks.search_changed.connect(enrolment.sync)
    hooks.hold_released.connect(receivers.discard_dismissed)
    hooks.terms_withdrawn.connect(receivers.forget_words)
    hooks.next_step.connect(receivers.next_step)
    hooks.erasing.connect(receivers.erase)
    hooks.erasing.connect(catching_up.forget)
    hooks.rows_to_erase.connect(receivers.rows_to_erase)
    hooks.export.connect(receivers.export)
    hooks.summary.connect(receivers.summary)
    hooks.sites_searched.connect(coverage.any_is_searched)
    hooks.panels.connect(receivers.panel)
    hooks.to_do.connect(receivers.to_do)
    hooks.to_do.connect(reports.to_do)
    hooks.minor_stopped.connect(minor_stops.stopped)
    hooks.minor_lifted.connect(minor_stops.lifted)
    hooks.hold_released.connect(minor_stops.purge_what_a_hold_kept)
    hooks.erasing.connect(minor_stops.hand_over)
    hooks.stopped_from_elsewhere.connect(minor_stops.from_elsewhere)
    hooks.unapproved_watch_lists.connect(approval.unapproved)
    hooks.watch_list_approved.connect(approval.start_searching)
    own.occurrences_at.connect(candidates.occurrences_at)
    own.all_occurrences.connect(candidates.all_occurrences)
    own.shown_on.connect(candidates.shown_on)
    own.stop_widened.connect(minor_stops.widened)
    approvals.whole_lap_asked.connect(generations.whole_lap)
    installation.upgrade_data.connect(upgrade.run)
    journal.repeats(STOPPED)(restoring.stop_again)
    journal.repeats(LIFTED)(restoring.lift_again)
    frame.warnings.connect(model_status.warning)
