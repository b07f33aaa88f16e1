"""What `matching` does when a lower package calls a hook."""

from cases import hooks
from matching import casework, enrolment, minor_stops, readiness
from matching.crawl import reports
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
    frame.warnings.connect(readiness.warning)
