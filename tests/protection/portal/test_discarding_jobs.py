from django.utils import timezone

from protection.audit.models import Entry
from protection.jobs.models import Job
from tests.staff import portal_as


def test_an_admin_can_discard_a_dead_letter_but_no_living_job(admin):
    dead, living = (Job.objects.create(name="staff.alert", died_at=at) for at in (timezone.now(), None))
    answers = [portal_as(admin).post(f"/settings/failed-jobs/{job.pk}/discard/") for job in (dead, living)]
    assert [answer.status_code for answer in answers] == [302, 404]
    assert Job.objects.get() == living
    assert Entry.objects.get(action="job.discarded").subject == str(dead.pk)
