"""Backups of the test database, which CI also runs on PostgreSQL, restored by the real command."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command

from cases.casework import lifecycle
from cases.consent import consents
from cases.models import Case, ConsentKind
from cases.privacy import erasure
from protection.audit import chain as audit
from protection.backup import archive, creation, restoring
from protection.backup.manifest import Manifest
from protection.core.refusals import Refused
from protection.jobs import ledger
from protection.operations.readings import backups
from protection.portal.models import Milestone
from protection.runtime import installation
from protection.staff.models import Staff
from protection.vault import cipher, erasures, files, keys, master
from tests.cases import builders
from tests.ledger import drain, race
from tests.staff import portal_as

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.repeat]
MARKER = "marker-相談者"


def new_case():
    case = Case(reference=os.urandom(3).hex(), display_name=MARKER)
    keys.create(case.pk)
    case.save()
    audit.record("case.created", actor=audit.Actor.SYSTEM, case_id=case.pk, facts=[1, None])
    return case, files.put(case.pk, "photo", MARKER.encode())


def lose_the_database():
    call_command("flush", interactive=False)
    keys.clear_cache()


def test_backup_restores_into_an_empty_folder_and_an_erased_case_stays_erased(
    file, tmp_path, settings, supervisor
):
    (kept, _), (erased, _) = new_case(), new_case()
    call_command("backup", file)
    erasure.erase_restored(erased.pk)
    folder = tmp_path / "empty"
    services = ("DATABASE_URL", "REDIS_URL", "PROTECTION_S3")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(services)}
    options = ["--master-key", settings.MASTER_KEY_FILE, "--erasures", settings.ERASURE_LIST]
    command = [sys.executable, "manage.py", "restore", file, *options]
    run = subprocess.run(
        command, env=environment | {"PROTECTION_DATA_DIR": str(folder)}, capture_output=True, text=True
    )

    assert run.returncode == 0, run.stderr
    assert "Cases erased again: 1." in run.stdout and "The audit log is whole" in run.stdout
    with closing(sqlite3.connect(folder / "protection.sqlite3")) as restored:
        names = {name for (name,) in restored.execute("SELECT name FROM vault_wrappedkey")}
    assert str(kept.pk) in names and str(erased.pk) not in names
    assert (folder / "files/cases" / str(kept.pk)).exists()
    assert not (folder / "files/cases" / str(erased.pk)).exists()
    assert erasures.read(folder / "erasures.txt").cases >= {erased.pk}


def test_restore_needs_this_installations_newest_erasure_list_unless_told_otherwise(
    file, tmp_path, settings, monkeypatch
):
    monkeypatch.setattr(erasures, "_has_bucket", lambda: False)
    stale, foreign = tmp_path / "stale.txt", tmp_path / "foreign.txt"
    stale.write_text(settings.ERASURE_LIST.read_text().replace("\n", "\r\n"), encoding="utf-16")
    foreign.write_text(f"{erasures.HEADER} 0000\n")
    erasure.erase_restored(new_case()[0].pk)
    call_command("backup", file)
    lose_the_database()
    foreign.replace(settings.ERASURE_LIST)
    for options, message in [
        ([], "no list of erasures"),
        (["--erasures", settings.ERASURE_LIST], "another installation"),
        (["--erasures", stale], "older than the backup"),
        (["--erasures", file], "not a list"),
    ]:
        with pytest.raises(CommandError, match=message):
            call_command("restore", file, *options)
    assert not Case.objects.exists()
    call_command("restore", file, "--without-erasures")
    assert Case.objects.get().is_erased


def test_a_restore_repeats_later_withdrawals_and_no_earlier_one(file, caseworker):
    partly, wholly, asked_for_erasure, came_back = (builders.new_case(caseworker) for _ in range(4))
    lifecycle.resume(lifecycle.withdraw(came_back, actor=caseworker), actor=caseworker)
    consents.give(came_back, ConsentKind.SEARCH, actor=caseworker)
    drain("jobs.casework")
    call_command("backup", file)
    consents.give(partly, ConsentKind.SEARCH, actor=caseworker)  # a renewal, which the backup lacks
    consents.withdraw(partly, ConsentKind.SEARCH, actor=caseworker)
    lifecycle.withdraw(wholly, actor=caseworker)
    erasure.request(asked_for_erasure)
    drain("jobs.casework")
    lose_the_database()

    assert restoring.restore(file).withdrawn_again == 3
    assert {
        case: (case.state, set(case.consents.in_force().values_list("kind", flat=True)))
        for case in Case.objects.all()
    } == {
        partly: ("open", {"evidence", "removal"}),
        wholly: ("withdrawn", set()),
        asked_for_erasure: ("withdrawn", set()),
        came_back: ("open", {"search"}),
    }


def test_lost_erasure_list_is_rebuilt_from_the_log(settings):
    case, _ = new_case()
    erasure.erase_restored(case.pk)
    settings.ERASURE_LIST.unlink()
    installation.prepare()
    assert erasures.read(settings.ERASURE_LIST).cases == {case.pk}


def test_damaged_or_short_backup_is_refused_with_nothing_changed(file, settings):
    new_case()
    call_command("backup", file)
    whole = file.read_bytes()
    lose_the_database()
    Milestone.objects.create(name="still here")
    places = [*range(0, 130, 7), *range(130, len(whole), len(whole) // 20), len(whole) - 1]
    last_record = archive.LENGTH_BYTES + cipher.OVERHEAD_BYTES + len('["end", ""]\n')
    cut = [whole[:place] for place in [*places, -last_record]]
    flipped = [whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :] for place in places]
    for damaged in cut + flipped:
        file.write_bytes(damaged)
        with pytest.raises(Refused):
            restoring.restore(file)
    assert Milestone.objects.exists() and not installation.unfinished_restore().exists()


def test_backup_holds_nothing_readable_and_needs_the_master_key(file, settings, supervisor):
    call_command("backup", file)
    key = master.load()
    assert not any(part in file.read_bytes() for part in (key, master.encode(key).encode(), b"supervisor"))
    settings.MASTER_KEY = master.encode(cipher.new_key())
    with pytest.raises(CommandError, match="another master key"):
        call_command("restore", file)


def test_neither_command_overwrites_data(file, settings, supervisor):
    call_command("backup", file)
    with pytest.raises(CommandError, match="holds data"):
        call_command("restore", file)
    with pytest.raises(CommandError, match="is not a backup"):
        call_command("backup", settings.MASTER_KEY_FILE)


def test_interrupted_restore_blocks_the_start_until_it_is_run_again(file, monkeypatch):
    case, _ = new_case()
    call_command("backup", file)
    erasure.erase_restored(case.pk)
    lose_the_database()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(erasure, "erase_restored", lambda case_id: 1 / 0)
        restoring.restore(file)
    with pytest.raises(ImproperlyConfigured, match="interrupted"):
        installation.prepare()
    assert restoring.restore(file).erased_again == 1


def test_backup_from_before_a_migration_opens_and_is_brought_up_to_date(file, supervisor, monkeypatch):
    now = Manifest.now()
    earlier = {app: name for app, name in now.migrations.items() if app != "portal"} | {
        "audit": "0001_initial"
    }
    monkeypatch.setattr(Manifest, "now", lambda: replace(now, migrations=earlier))
    creation.make(file)
    lose_the_database()
    restoring.restore(file)
    assert installation.is_migrated() and Staff.objects.get() == supervisor

    monkeypatch.setattr(Manifest, "now", lambda: replace(now, migrations={"audit": "9999_future"}))
    creation.make(file)
    with pytest.raises(Refused, match="newer_backup"):
        restoring.restore(file)


@pytest.mark.races
def test_backup_is_of_one_moment_and_holds_no_writer_up(file, supervisor):
    written = []

    def write_meanwhile(_size):
        written.extend(race(lambda: audit.record("case.read", actor=supervisor)))

    creation.make(file, write_meanwhile)
    assert not any(isinstance(entry, Exception) for entry in written)
    lose_the_database()
    verdict = restoring.restore(file).audit
    assert verdict.fault is None and verdict.entries < written[-1].sequence


def test_nightly_backup_keeps_the_newest_with_the_erasure_list_beside_them(settings, tmp_path):
    settings.BACKUP_DIR, settings.BACKUPS_KEPT = tmp_path, 2
    for day in (1, 2):
        (tmp_path / f"protection-2020-01-0{day}.backup").touch()
    ledger.enqueue(backups.JOB)
    drain("jobs.casework")
    older, newest = sorted(tmp_path.glob("*.backup"))
    assert older.name == "protection-2020-01-02.backup"
    assert next(archive.records(newest, master.by_id())).kind == "manifest"
    case, _ = new_case()
    erasure.erase_restored(case.pk)
    assert case.pk in erasures.read(tmp_path / "erasures.txt").cases


def test_failed_nightly_backup_is_shown_to_all_staff_and_mailed_once(
    settings, tmp_path, admin, reviewer, mailoutbox
):
    Staff.objects.update(email="desk@example.org")
    settings.BACKUP_DIR, settings.EMAIL_HOST = tmp_path / "blocked", "localhost"
    settings.BACKUP_DIR.touch()
    for mended in (False, False, True):
        if mended:
            settings.BACKUP_DIR.unlink()
            settings.BACKUP_DIR.mkdir()
        ledger.enqueue(backups.JOB)
        drain("jobs.casework")
        assert ("nightly backup failed" in portal_as(reviewer).get("/").text) != mended
    assert len(mailoutbox) == 1
