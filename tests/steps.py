"""Makes the steps of long actions small, and lets a test come between them or break one."""

from contextlib import contextmanager

from django.utils import timezone

from cases.casework.long_actions import Steps
from cases.privacy import leftovers
from protection.jobs.models import Job
from takedowns.evidence import clearing
from takedowns.findings.in_steps import closed_sites, opening, rescheduling
from tests.ledger import drain

STEP = 10


class Crash(Exception):
    pass


class SmallSteps:
    def __init__(self, monkeypatch):
        self._before, self._crash_in = {}, None
        self.taken = 0
        for module in (leftovers, clearing, closed_sites, opening, rescheduling):
            monkeypatch.setattr(module, "ROWS_A_STEP", STEP)
        real = Steps.step

        @contextmanager
        def step(steps):
            self.taken += 1
            self._before.pop(self.taken, lambda: None)()
            with real(steps):
                yield
                if self.taken == self._crash_in:
                    raise Crash

        monkeypatch.setattr(Steps, "step", step)

    def before(self, number, call):
        """Steps are counted from now, starting at 1."""
        self._before[self.taken + number] = call

    def crash_in(self, number):
        """That step does all its work, and dies before it commits."""
        self._crash_in = self.taken + number


def finish():
    """Runs the casework jobs, also those that wait or have failed. No finding is checked."""
    while Job.objects.filter(queue="casework", died_at=None, repeats=False).update(due_at=timezone.now()):
        drain("jobs.casework")
