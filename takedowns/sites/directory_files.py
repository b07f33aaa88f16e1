"""The directory as a spreadsheet, out and in."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from protection.audit import chain as audit
from protection.core.refusals import Refused
from protection.documents import tables
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from protection.web.downloads import Attachment
from takedowns.models import Recipient, RecipientKind
from takedowns.sites import directory

COLUMNS = {
    "name": ["recipient", "名前", "名称", "送付先"],
    "kind": ["type", "種類", "種別"],
    "hosts": ["host", "host names", "domain", "domains", "ホスト名", "ドメイン"],
    "email": ["mail", "email address", "メール", "メールアドレス"],
    "form_url": ["form", "web form", "フォーム", "フォームURL"],
    "language": ["言語"],
    "route": ["preferred route", "手続", "依頼方法"],
    "country": ["国"],
    "designated": ["大規模指定"],
    "note": ["notes", "メモ", "備考"],
}
_YES, _NO = {"yes", "y", "true", "1", "はい", "○"}, {"no", "n", "false", "0", "いいえ", "×", ""}


@dataclass(frozen=True)
class ImportedRecipients:
    added: int
    updated: int
    # Each row that was left out, with the reason.
    problems: list[str]


def _row(recipient: Recipient) -> list[object]:
    written = {"hosts": " ".join(recipient.hosts), "designated": "yes" if recipient.designated else "no"}
    return [written.get(name, getattr(recipient, name)) for name in COLUMNS]


@transaction.atomic
def export(*, actor: Staff) -> Attachment:
    require_role(actor, Role.CASEWORKER)
    data = tables.to_csv(list(COLUMNS), map(_row, directory.Directory().search()))
    audit.record("recipients.exported", actor=actor)
    return Attachment(data, "recipients.csv", tables.CSV_TYPE)


def _kind(typed: str) -> str:
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            for kind in RecipientKind:
                if typed.casefold() in (kind.value, kind.label.casefold()):
                    return kind.value
    detail = _("“%(text)s” is not a kind of recipient. The kinds are: %(kinds)s.")
    raise Refused("bad_kind", detail % {"text": typed[:60], "kinds": ", ".join(RecipientKind.values)})


def _fields(values: Mapping[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        name: text if name in ("name", "note", "form_url") else unicodedata.normalize("NFKC", text).strip()
        for name, text in values.items()
    }
    fields["kind"] = _kind(fields.get("kind") or RecipientKind.SITE)
    if "route" in fields:
        fields["route"] = fields["route"].lower()
    if "hosts" in fields:
        fields["hosts"] = re.findall(r"[^\s,;、]+", fields["hosts"])
    if "designated" in fields:
        if fields["designated"].casefold() not in _YES | _NO:
            raise Refused("bad_flag", _("The column “designated” takes yes or no."))
        fields["designated"] = fields["designated"].casefold() in _YES
    return fields


def _with_link(record: tables.Record) -> Mapping[str, str]:
    """A form is often a word with a hyperlink."""
    link = record.row.link_at(record.columns.get("form_url", -1))
    return {**record.values, "form_url": link} if link.lower().startswith("http") else record.values


def import_file(data: bytes, *, actor: Staff) -> ImportedRecipients:
    """A row with a known name and kind changes that recipient. A new address must be confirmed afterwards."""
    require_role(actor, Role.CASEWORKER)
    records = tables.records(tables.read(data), COLUMNS, urls=["form_url"])
    added, updated, problems = 0, 0, []
    with transaction.atomic():
        known = {(each.kind, each.name.casefold()): each.pk for each in directory.Directory().all}
        for record in records:
            try:
                fields = _fields(_with_link(record))
                key = fields["kind"], " ".join(fields["name"].split()).casefold()
                recipient = Recipient.objects.get(pk=known[key]) if key in known else Recipient(name="")
                directory.write(recipient, fields, None)
            except Refused as refusal:
                problems.append(
                    _("Row %(row)s: %(cause)s") % {"row": record.row.place, "cause": refusal.detail}
                )
            else:
                added, updated = added + (key not in known), updated + (key in known)
                known[key] = recipient.pk
        audit.record("recipients.imported", actor=actor, added=added, updated=updated)
    return ImportedRecipients(added, updated, problems)
