from protection.devtools.benchmarks.harness.fleet_model import simulate


def test_ten_machines_keep_up_with_a_bad_day():
    day = simulate(10, controlled=True, step=5)
    assert day.searched > 0.99
    assert 0 < day.shifts < 24 * 60


def test_machines_that_are_too_slow_hold_the_crawl_back_and_stay_busy():
    day = simulate(0.4, controlled=True, step=20)
    assert day.searched < 0.7 and day.load > 0.75
