from tests.released import surface
from tests.released.copies import FIXTURE


def test_every_released_route_command_flag_setting_and_job_still_exists():
    released = set((FIXTURE / "surface.txt").read_text().splitlines())
    kinds = {name.split()[0] for name in released}
    assert kinds >= {"route", "api", "command", "flag", "variable", "setting", "job", "stream"}
    assert sorted(released - set(surface.names())) == []
