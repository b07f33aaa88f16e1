from cases import lifecycle, photos
from protection.demo.people import portrait
from tests.cases.builders import new_case


def test_a_registered_case_can_be_paused_and_resumed(caseworker):
    case = new_case(caseworker)
    photos.add(case, portrait(1, 1), actor=caseworker)
    assert not lifecycle.pause(case, actor=caseworker).is_working
    assert lifecycle.resume(case, actor=caseworker).is_working
