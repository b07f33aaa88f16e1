import random
from dataclasses import replace
from itertools import pairwise

import pytest

from protection.jobs.flow_control import controller, current_gear
from protection.jobs.flow_control.controller import MEGABYTE, Controller, Gear, Reading
from tests.gears import PLENTY, fresh_flow  # noqa: F401

# Ten pictures a second, so a backlog of 100 is ten seconds of work.
CALM = Reading(backlog=200, throughput=10, scratch=0.1, memory_free=PLENTY, disk_free=PLENTY)


def gears(figure, values, seconds=controller.DWELL_SECONDS):
    controller = Controller()
    return [controller.step(replace(CALM, **{figure: value}), seconds).code for value in values]


@pytest.mark.parametrize(
    ("figure", "clear", "between", "beyond", "gear"),
    [
        ("backlog", 200, 100, 40, "feed"),
        ("backlog", 200, 450, 700, "catch_up"),
        ("scratch", 0.3, 0.6, 0.9, "catch_up"),
        ("memory_free", 2000 * MEGABYTE, 800 * MEGABYTE, 300 * MEGABYTE, "spare"),
        ("disk_free", 2000 * MEGABYTE, 800 * MEGABYTE, 300 * MEGABYTE, "halt"),
    ],
)
def test_between_its_two_edges_a_gear_stays_as_it_was(figure, clear, between, beyond, gear):
    assert gears(figure, [between, beyond, between, clear]) == ["steady", gear, gear, "steady"]


def test_wild_readings_cannot_shift_it_faster_than_the_dwell():
    chance = random.Random(0)
    engaged = gears("backlog", [chance.choice([0, 5000]) for _ in range(300)], seconds=1)
    shifts = [second for second, (one, other) in enumerate(pairwise(engaged)) if one != other]
    assert min(later - earlier for earlier, later in pairwise(shifts)) == controller.DWELL_SECONDS


def test_a_shortage_does_not_wait_for_the_dwell():
    controller = Controller()
    assert controller.step(replace(CALM, backlog=0), 1) is Gear.FEED
    assert controller.step(replace(CALM, memory_free=0), 0.1) is Gear.SPARE
    assert controller.step(replace(CALM, memory_free=0, disk_free=0), 0.1) is Gear.HALT


def test_a_backlog_is_judged_by_what_analysis_can_do_and_a_lull_does_not_erase_that():
    fast, slow = Controller(), Controller()
    for each, throughput in ((fast, 500), (slow, 2)):
        each.step(replace(CALM, throughput=throughput), 5)
        each.step(replace(CALM, backlog=0, throughput=0), 600)
    assert [each.step(replace(CALM, throughput=2), 5) for each in (fast, slow)] == [Gear.FEED, Gear.CATCH_UP]


def test_analysis_that_stops_is_noticed():
    controller = Controller()
    controller.step(CALM, 5)
    assert [controller.step(replace(CALM, throughput=0), 1) for _ in range(30)][-1] is Gear.CATCH_UP


@pytest.mark.django_db
@pytest.mark.parametrize(("gear", "rest"), [(Gear.STEADY, 0), (Gear.CATCH_UP, 30), (Gear.SPARE, 90)])
def test_video_rests_until_it_has_had_only_its_share(gear, rest, monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    current_gear.engage(gear)
    monkeypatch.setattr(current_gear, "time", clock := Clock())
    current_gear.rest_after_video(10)
    assert clock.now == pytest.approx(rest)
