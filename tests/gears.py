"""Keeps what a process remembers of the gear, the meters and itself from passing between tests."""

import pytest

from protection.jobs import meters
from protection.jobs.flow_control import current_gear
from protection.operations.readings import machine, workers

PLENTY = 1 << 40


@pytest.fixture(autouse=True)
def fresh_flow(monkeypatch, settings, tmp_path):
    monkeypatch.setattr(current_gear, "_fresh_until", 0)
    monkeypatch.setattr(current_gear, "_known", current_gear._known)
    monkeypatch.setattr(meters, "_unreported", {})
    monkeypatch.setattr(workers, "_own_worker", None)
    monkeypatch.setattr(workers, "_own_scheduler_at", -float("inf"))
    monkeypatch.setattr(machine, "disk_free", lambda: PLENTY)
    settings.SCRATCH_DIR = tmp_path / "scratch"
    settings.CHROMIUM = "off"
