"""Brings findings that the first release stored up to date. It is safe to repeat."""

from django.db import transaction

from cases.models import Case
from matching.review import reopening
from matching.stops import gate
from takedowns.findings import occurrences
from takedowns.models import Finding


def run() -> None:
    # A candidate stayed confirmed when its findings were retracted.
    retracted = Finding.objects.filter(retracted_at__isnull=False)
    for case in Case.objects.filter(pk__in=retracted.values("case")):
        with transaction.atomic():
            rows = retracted.filter(case=case.locked()).defer("memory")
            reopening.retract_places(case, [(row.page_url, row.media_url) for row in rows])
    # These may belong to a stop that was erased with its case.
    for finding in Finding.objects.filter(stopped=True):
        if not gate.is_stopped(finding.pk):
            gate.catch(occurrences.outline(finding))
