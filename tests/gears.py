"""Keeps what a process remembers of the gear and the meters from passing between tests."""

import pytest

from protection.jobs import gearbox, meters
from protection.operations import machine

PLENTY = 1 << 40


@pytest.fixture(autouse=True)
def fresh_flow(monkeypatch, settings, tmp_path):
    monkeypatch.setattr(gearbox, "_fresh_until", 0)
    monkeypatch.setattr(gearbox, "_known", gearbox._known)
    monkeypatch.setattr(meters, "_unreported", {})
    monkeypatch.setattr(machine, "disk_free", lambda: PLENTY)
    settings.SCRATCH_DIR = tmp_path / "scratch"
    settings.CHROMIUM = "off"
