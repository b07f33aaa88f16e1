"""What was taken away after a backup is not given back by restoring it."""

import io

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.urls import reverse

from cases.casework import codes, details
from cases.models import Case
from cases.privacy import erasure
from cases.team import assignment
from protection.backup import creation, restoring
from protection.core.refusals import Refused
from protection.jobs import journal
from protection.operations.models import Webhook
from protection.operations.webhooks import subscriptions
from protection.runtime import installation
from protection.staff import tokens
from protection.staff.administration import accounts, invitations
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.staff.signin import factors
from protection.vault import erasures, keys
from tests.cases.builders import new_case
from tests.ledger import drain
from tests.staff import PASSWORD, make_staff, portal_as


def lose_the_machine():
    drain("jobs.casework")
    call_command("flush", interactive=False)
    keys.clear_cache()


def with_app(staff):
    TOTP.activate(staff, generate_totp_secret())
    return RecoveryCodes.activate(staff).get_unused_codes()


def test_a_restore_gives_back_no_access_that_was_taken_away(file, admin, supervisor):
    names = ("reset", "changed", "lost", "recovered", "demoted", "disabled", "back", "untouched")
    staff = {
        name: make_staff("supervisor" if name == "demoted" else "caseworker", name=name) for name in names
    }
    recovery = {name: with_app(staff[name]) for name in ("reset", "lost", "recovered")}
    secret = invitations.issue(accounts.create("invited", [Role.REVIEWER], actor=admin)).split("/")[-2]
    revoked, kept = (tokens.issue(supervisor, actor=supervisor, label=label) for label in "ab")
    left_behind, moved, held = (new_case(staff[name]) for name in ("disabled", "untouched", "untouched"))
    old_code = codes.reissue_receipt(moved, actor=supervisor)
    webhook = subscriptions.add("http://127.0.0.1:9/", ["system.disk_low"], actor=admin)
    creation.make(file)

    accounts.reset(staff["reset"], actor=admin)
    passwords = {"oldpassword": PASSWORD, "password1": "other long words", "password2": "other long words"}
    portal_as(staff["changed"]).post(reverse("account_change_password"), passwords)
    Authenticator.objects.create(user=staff["lost"], type="webauthn", data={})
    portal_as(staff["lost"]).post(reverse("mfa_deactivate_totp"))
    browser = Client()
    browser.post(reverse("account_login"), {"login": "recovered", "password": PASSWORD})
    browser.post(reverse("mfa_authenticate"), {"code": recovery["recovered"][0]})
    invitations.accept(secret, PASSWORD)
    accounts.change(staff["demoted"], [Role.CASEWORKER, Role.AUDITOR], "", actor=admin)
    accounts.disable(staff["disabled"], actor=admin)
    accounts.disable(staff["back"], actor=admin)
    accounts.enable(staff["back"], actor=admin)
    tokens.revoke(supervisor.tokens.get(label="a"), actor=supervisor)
    new_code = codes.reissue_receipt(moved, actor=supervisor)
    assignment.assign(moved, [staff["back"]], actor=supervisor)
    details.set_legal_hold(held, True, actor=supervisor)
    erasure.request(held)
    subscriptions.remove(webhook, actor=admin)
    lose_the_machine()
    call_command("restore", file, stdout=(said := io.StringIO()))

    now = {one.username: one for one in Staff.objects.all()}
    assert {name for name in names if not now[name].check_password(PASSWORD)} == {"reset", "changed", "lost"}
    assert "no password: changed, invited, lost, reset." in said.getvalue()
    assert {factor.user.username for factor in Authenticator.objects.all()} == {"recovered"}
    assert factors.recovery_codes_left(now["recovered"]) == 9
    with pytest.raises(invitations.Expired):
        invitations.find(secret)
    assert now["demoted"].roles == ["caseworker"]
    assert [name for name in names if not now[name].is_active] == ["disabled"]
    assert (tokens.owner(revoked), tokens.owner(kept)) == (None, supervisor)
    assert supervisor in left_behind.assignees.all() and list(moved.assignees.all()) == [staff["back"]]
    assert (codes.case_with_receipt(old_code), codes.case_with_receipt(new_code)) == (None, moved)
    assert Case.objects.get(legal_hold=True, erasure_requested_at__isnull=False) == held
    assert not Webhook.objects.exists()


@pytest.fixture
def repeated(monkeypatch):
    """The payloads that a restore hands to an app's own kind of entry."""
    seen = []
    monkeypatch.setattr(journal, "_kinds", dict(journal._kinds))
    journal.repeats("example")(lambda payload: (seen.append(payload), journal.note("example", payload)))
    return seen


def test_only_what_the_backup_lacks_is_repeated_once_and_in_order(file, repeated, settings):
    journal.note("example", {"n": "before"})
    creation.make(file)
    for number in range(3):
        journal.note("example", {"n": number, "digest": "marker" * 400})
    with transaction.atomic():
        journal.note("example", {"n": "undone"})
        transaction.set_rollback(True)
    lose_the_machine()
    assert "marker" not in settings.ERASURE_LIST.read_text()
    if settings.FILES_BUCKET:
        settings.ERASURE_LIST.unlink()  # the bucket alone must do

    assert restoring.restore(file).repeated == {"example": 3}
    creation.make(file)
    lose_the_machine()
    assert restoring.restore(file).repeated == {}
    assert [payload["n"] for payload in repeated] == [0, 1, 2]
    settings.ERASURE_LIST.unlink()
    installation.prepare()
    assert len(erasures.read(settings.ERASURE_LIST).changes) == 4


def test_a_damaged_or_unknown_entry_is_refused_before_any_change(file, repeated, settings):
    creation.make(file)
    journal.note("example", {})
    lose_the_machine()
    del journal._kinds["example"]
    with pytest.raises(Refused, match="newer_list"):
        restoring.restore(file)
    settings.ERASURE_LIST.write_text(settings.ERASURE_LIST.read_text().replace("+example.1", "+example.2"))
    with pytest.raises(Refused, match="erasure_list_damaged"):
        restoring.restore(file)
    assert not installation.unfinished_restore().exists()
