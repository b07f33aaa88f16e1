"""Plays a state machine's actions in one written order, and then in random ones."""

import inspect
import os

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import INVARIANT_MARKER, run_state_machine_as_test

RUNS = int(os.environ.get("PROTECTION_TEST_ORDERS", 15))


def pick(rows, place):
    rows = list(rows)
    return rows[place % len(rows)] if rows else None


def play_as_written(machine, order):
    """Each step is a rule's name and its arguments. Every invariant is held after each.

    Only a written order can show that every action takes effect. What Hypothesis draws from a seed depends on
    the modules that have been imported, and a random order may never reach the state that an action needs.
    """
    state = machine()
    invariants = inspect.getmembers(machine, lambda member: hasattr(member, INVARIANT_MARKER))
    assert invariants
    try:
        for name, *arguments in order:
            getattr(state, name)(*arguments)
            for _name, invariant in invariants:
                invariant(state)
    finally:
        state.teardown()


def play_at_random(machine):
    options = settings(
        max_examples=RUNS,
        stateful_step_count=25,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(0)(machine), settings=options)
