"""What `takedowns` does when a lower package calls a hook."""

from cases import hooks as cases
from matching import hooks as matching
from takedowns import casework, next_step, reactions


def connect() -> None:
    matching.confirmed.connect(reactions.confirmed)
    matching.unconfirmed.connect(reactions.unconfirmed)
    matching.client_confirmed.connect(reactions.client_confirmed)
    cases.urls_added.connect(reactions.urls_added)
    cases.work_stopped.connect(reactions.work_stopped)
    cases.work_resumed.connect(reactions.work_resumed)
    cases.hold_released.connect(reactions.work_stopped)
    cases.next_step.connect(next_step.for_case)
    cases.erasing.connect(reactions.erasing)
    cases.minor_stopped.connect(reactions.minor_stopped)
    cases.minor_lifted.connect(reactions.minor_lifted)
    cases.panels.connect(casework.panel)
    cases.summary.connect(casework.summary)
    cases.export.connect(casework.export)
    cases.to_do.connect(casework.to_do)
