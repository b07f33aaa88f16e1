"""Running a crawl in a test, and looking at what it fetched."""

import io
import zlib

from django.utils import timezone
from PIL import Image

from matching.crawl import handoff
from matching.crawl.frontier import scheduling
from matching.crawl.models import Lap, Media, Page, Source
from matching.crawl.sources import approvals
from matching.crawl.sweep import laps
from tests.ledger import drain
from tests.sites import Reply
from tests.staff import make_staff

TS_PACKETS = (b"G" + bytes(187)) * 8
MP4_HEADER = b"\0\0\0\x18ftypisom"


def picture(label="a"):
    """A small JPEG that differs from label to label."""
    file = io.BytesIO()
    Image.new("RGB", (40, 40), zlib.crc32(label.encode()) >> 8).save(file, "JPEG", comment=label)
    return file.getvalue()


def with_etag(body):
    tag = f'"{zlib.crc32(body.encode())}"'
    return lambda request: Reply(body, 304 if request.headers["If-None-Match"] == tag else 200, {"ETag": tag})


def approve(url, **terms):
    terms = approvals.Terms(**{"requests_per_second": 1000, **terms})
    return approvals.add(url, "A practice site.", actor=make_staff("supervisor"), terms=terms)[0]


def settle():
    drain(
        scheduling.PASSES, scheduling.HOSTS, scheduling.BROWSER, scheduling.SWEEPS, "jobs.crawl", seconds=300
    )


def crawl(url, **terms):
    source = approve(url, **terms)
    settle()
    source.refresh_from_db()
    return source


def scan_again(source):
    approvals.scan_now(source, actor=make_staff("supervisor"))
    settle()
    source.refresh_from_db()


def path_of(url):
    return "/" + url.split("/", 3)[3]


def fetched():
    """The bytes that wait for analysis, by path."""
    return {path_of(row.url): handoff.read(row) for row in Media.objects.filter(stage__in=Media.WAITING)}


def problems():
    rows = [*Page.objects.exclude(problem=""), *Media.objects.exclude(problem="")]
    return {path_of(row.url): row.problem for row in rows}


def places(path):
    media = Media.objects.get(url__endswith=path)
    return sorted(map(path_of, handoff.page_urls([media])[media.pk]))


def analyse_all(generation=1, faces=1):
    rows = list(Media.objects.filter(stage__in=Media.WAITING).order_by("pk"))
    handoff.mark_analysed([handoff.AnalysedMedia(row, generation, faces) for row in rows], generation)
    return rows


def open_lap(before, seeks=Lap.Seeks.FACES, **details):
    laps.start(lap := Lap(seeks=seeks, before=before, **details))
    return lap


def scheduled_pass(source):
    Source.objects.filter(pk=source.pk).update(due_at=timezone.now())
    settle()
    return Source.objects.get(pk=source.pk)
