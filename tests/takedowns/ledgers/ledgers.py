"""Ledgers for these tests. An address under `.test` is never fetched."""

import csv
import io
from datetime import timedelta

from django.utils import timezone

from cases.models import Case, CaseState
from takedowns.ledgers import uploads
from tests.ledger import drain

HEADINGS = {
    "client": "相談者",
    "number": "管理番号",
    "url": "掲載URL",
    "file": "画像URL",
    "to": "送付先",
    "sent": "送付日",
    "outcome": "結果",
    "removed": "削除日",
    "consent": "同意日",
    "closed": "終結",
    "minor": "未成年",
    "notes": "備考",
}
CONSENTS = ["evidence", "removal"]


def ago(days):
    return timezone.localdate() - timedelta(days=days)


def row(client="", url="", **cells):
    """A client who is named has consented a month ago, unless the row says otherwise."""
    address = f"https://board.test/{url}" if isinstance(url, int) else url
    return {"client": client, "url": address, "consent": ago(30) if client else "", **cells}


def saved(*rows):
    file = io.StringIO()
    csv.DictWriter(file, HEADINGS).writerows([HEADINGS, *rows])
    return file.getvalue().encode()


def confirmed(data, actor, **answers):
    answers = {"adult": True, "consents": CONSENTS, "may_be_minor": []} | answers
    return uploads.confirm(uploads.preview(data, actor=actor), **answers, actor=actor)


def imported(actor, *rows, **answers):
    """No finding is checked."""
    ledger = confirmed(saved(*rows), actor, **answers)
    drain("jobs.casework")
    ledger.refresh_from_db()
    assert ledger.state == "done"
    return ledger


def cases():
    return {case.display_name: case for case in Case.objects.exclude(state=CaseState.ERASED)}


def by_page(case):
    return {finding.page_url.rpartition("/")[2]: finding for finding in case.findings.all()}
