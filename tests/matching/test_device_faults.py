"""What staff and the operator see when the GPU cannot be used."""

import os
import signal

import pytest

from matching import engine
from matching.crawl import handoff
from matching.search import model_status
from matching.vision.analyser import Analyser
from matching.vision.models import cards
from protection.devtools.demo.drawn_people import portrait
from protection.runtime import doctor
from tests.matching.scenery import CLIENT
from tests.staff import portal_as

pytestmark = pytest.mark.skipif(cards.driver() is not None, reason="this machine has NVIDIA's driver")


@pytest.mark.parametrize(("device", "told"), [("cpu", "Searching is waiting"), ("auto", "on the CPU")])
def test_a_device_that_dies_costs_the_file_nothing_and_staff_see_why(
    world, settings, monkeypatch, device, told
):
    settings.EMBEDDED, settings.DEVICE = True, device
    with Analyser(engine.vision_config(), batched=True) as analyser:
        monkeypatch.setattr(engine, "analyser", lambda: analyser)
        analyser.device()
        os.kill(analyser.pids()[-1], signal.SIGKILL)
        world.post("a", portrait(CLIENT, 3))
        world.search()
        assert [media.attempts for media in handoff.waiting_images()] == [0]
        shown = portal_as(world.caseworker).get("/").content.decode()
        assert told in shown and "Killed" in shown
        assert model_status.can_scan()


@pytest.mark.parametrize(
    ("device", "level"), [("cuda", doctor.Severity.FAULT), ("auto", doctor.Severity.NOTE)]
)
def test_the_doctor_gives_the_cause_and_what_would_work(world, settings, monkeypatch, device, level):
    settings.DEVICE = device
    monkeypatch.setattr(cards, "driver", object)
    with Analyser(engine.vision_config()) as analyser:
        monkeypatch.setattr(engine, "analyser", lambda: analyser)
        found, text = doctor.CHECKS["Device"]()
    assert found is level
    assert "libcuda.so.1" in text and "driver 580" in text
