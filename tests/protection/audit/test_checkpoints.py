import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from protection.audit import chain, checkpoints, triggers
from protection.audit.models import Entry, Head
from protection.jobs import ledger
from tests.ledger import drain
from tests.staff import portal_as

pytestmark = pytest.mark.django_db


@pytest.fixture
def kept(tmp_path, settings, auditor):
    """A checkpoint that the auditor took away, and a database whose owner has dropped the triggers."""
    settings.DATA_DIR = tmp_path
    for number in range(3):
        chain.record("case.read", actor=auditor, number=number)
    file = tmp_path / "kept.json"
    file.write_bytes(portal_as(auditor).get("/audit/checkpoint.json").content)
    triggers.remove(connection)
    return file


def cut_after(sequence):
    Entry.objects.filter(sequence__gt=sequence).delete()
    Head.objects.update(sequence=sequence, hash=Entry.objects.get(pk=sequence).hash)


def rewrite():
    cut_after(1)
    for _ in range(9):
        chain.record("nothing.happened", actor=chain.Actor.SYSTEM)


def swap():
    for old, new in [(2, 99), (3, 2), (99, 3)]:
        Entry.objects.filter(pk=old).update(sequence=new)


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda: Entry.objects.filter(pk=2).update(actor="system"), "changed"),
        (lambda: Entry.objects.filter(pk=2).delete(), "missing"),
        (swap, "moved"),
        (lambda: cut_after(2), "cut short"),
        (rewrite, "rewritten"),
    ],
)
def test_verify_audit_catches_an_edit_deletion_reordering_truncation_or_rewrite(kept, tamper, message):
    tamper()
    with pytest.raises(CommandError, match=message):
        call_command("verify_audit", "--checkpoint", kept)


def test_log_that_only_grew_is_whole(kept, tmp_path):
    chain.record("case.read", actor=chain.Actor.SYSTEM)
    kept.write_text(kept.read_text().replace("\n", "\r\n"), encoding="utf-8-sig")
    call_command("verify_audit", "--checkpoint", kept, "--save", tmp_path / "new.json")
    assert checkpoints.read(tmp_path / "new.json").sequence == Head.objects.get().sequence


def test_changed_checkpoint_is_refused(kept):
    for text, message in [
        (json.dumps(json.loads(kept.read_text()) | {"sequence": 1}), "changed"),
        ("[]", "not an"),
    ]:
        kept.write_text(text)
        with pytest.raises(CommandError, match=message):
            call_command("verify_audit", "--checkpoint", kept)


def test_installation_notices_a_rewrite_by_itself_and_keeps_the_proof(kept):
    call_command("verify_audit")
    rewrite()
    ledger.enqueue("audit.checkpoint")
    drain("jobs.casework")
    assert ledger.dead_letters().get().failure == "audit_not_whole"
    with pytest.raises(CommandError, match="rewritten"):
        call_command("verify_audit")
