"""Brings findings that the first release stored up to date. It is safe to repeat."""

from django.db import transaction

from cases.models import Case
from matching.interface import catch_stopped, is_stopped, retract_places
from takedowns.findings import occurrences
from takedowns.models import Finding


def run() -> None:
    # A candidate stayed confirmed when its findings were retracted.
    retracted = Finding.objects.filter(retracted_at__isnull=False)
    for case in Case.objects.filter(pk__in=retracted.values("case")):
        with transaction.atomic():
            rows = retracted.filter(case=case.locked()).defer("memory")
            retract_places(case, [(row.page_url, row.media_url) for row in rows])
    # These may belong to a stop that was erased with its case.
    for finding in Finding.objects.filter(stopped=True):
        if not is_stopped(finding.pk):
            catch_stopped(occurrences.outline(finding))
