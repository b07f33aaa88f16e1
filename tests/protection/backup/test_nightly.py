import time
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from filelock import FileLock

from cases.privacy import erasure
from protection.backup import creation
from protection.jobs import heartbeat, ledger
from protection.jobs.models import Job
from protection.operations import incidents
from protection.operations.readings import backups
from protection.runtime import doctor
from protection.staff.models import Staff
from protection.vault import erasures
from tests.cases.builders import new_case
from tests.ledger import drain

pytestmark = pytest.mark.repeat


@pytest.fixture
def disk(settings, tmp_path, admin):
    Staff.objects.update(email="admin@organisation.invalid")
    settings.BACKUP_DIR, settings.EMAIL_HOST = tmp_path / "disk", "mail.invalid"
    settings.BACKUP_DIR.mkdir()
    return settings.BACKUP_DIR


def night():
    ledger.enqueue(backups.JOB)
    drain("jobs.casework")


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_disk_is_reported_and_nothing_is_written_in_its_place(
    disk, caseworker, mailoutbox, leaves_mount_point
):
    night()
    away = disk.rename(disk.with_name("away"))
    if leaves_mount_point:
        disk.mkdir()
    erased = erasure.erase(new_case(caseworker), actor=caseworker)
    night()
    assert disk.exists() == leaves_mount_point and not list(disk.glob("*"))
    assert backups.warning() and [mail.subject for mail in mailoutbox] == [
        "[Protection] The nightly backup failed"
    ]
    level, text = doctor.CHECKS["Backups"]()
    assert level == "FAULT" and "Plug in its disk" in text

    away.replace(disk)
    night()
    assert not backups.warning() and erased.pk in erasures.read(disk / "erasures.txt").cases


def test_a_new_disk_is_used_once_a_backup_has_been_put_on_it(disk):
    night()
    disk.rename(disk.with_name("old"))
    disk.mkdir()
    call_command("backup", disk / "first.backup")
    night()
    assert not backups.has_failed() and len(list(disk.glob(backups.PATTERN))) == 1


def test_a_backup_that_takes_hours_keeps_its_lease(disk, monkeypatch):
    make, made = creation.make, []

    def slowly(file):
        with monkeypatch.context() as patch:
            patch.setattr(heartbeat, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 5 * 3600))
            heartbeat.renew()
        made.append(make(file))

    monkeypatch.setattr(creation, "make", slowly)
    night()
    assert len(made) == 1 and not Job.objects.exists()


def test_a_second_attempt_waits_for_the_first_and_clears_up_after_a_dead_one(disk):
    partial = disk / "protection-2020-01-01.backup.0000.partial"
    partial.touch()
    with FileLock(disk / "nightly.lock"):
        night()
    assert partial.exists() and not backups.has_failed() and not list(disk.glob("*.backup"))
    night()
    assert not partial.exists() and list(disk.glob("*.backup"))


def test_a_backup_that_keeps_killing_its_worker_is_mailed(disk, mailoutbox):
    ledger.enqueue(backups.JOB)
    Job.objects.update(attempts=6)
    drain("jobs.casework")
    incidents.watch()
    drain("jobs.casework")
    assert "[Protection] The nightly backup failed" in [mail.subject for mail in mailoutbox]


def test_a_backup_dated_by_a_wrong_clock_does_not_displace_todays(disk, settings):
    settings.BACKUPS_KEPT = 1
    (disk / "protection-2999-01-01.backup").touch()
    night()
    (kept,) = disk.glob("*.backup")
    assert kept.stat().st_size
