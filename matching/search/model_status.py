"""Whether the face models can be used.

Without them only copies are searched for; other faults make scanning wait.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import chain, repeat

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TextColumn

from matching import engine
from matching.crawl.handoff import Media
from matching.crawl.sweep import laps
from matching.search import calibrations
from matching.vision.errors import EngineError, ModelsMissing
from matching.vision.faces import calibration
from matching.vision.models import store
from protection.jobs import ledger
from protection.jobs.models import Job, Queue, Worker
from protection.jobs.streams import Batch

logger = logging.getLogger(__name__)

# Files that someone has just put in place are noticed within this time.
RETRY_SECONDS = 3
# An engine that is there but will not start is tried less often, since each try costs a process.
ENGINE_RETRY = timedelta(seconds=30)
# Jobs that wait for missing models are called when those arrive, so their own retry is only a fallback.
MISSING_RETRY_SECONDS = 600
JOBS_THAT_NEED_MODELS = ("matching.check_photos", "matching.enrol")
# The waits before the hub is asked again. The last one is repeated.
DOWNLOAD_RETRY_SECONDS = (10, 60, 600, 3600)
# A worker that is only restarting is still counted on.
WORKER_GRACE = timedelta(minutes=15)
WITHOUT_MODELS = (
    "Casework is available meanwhile, with the search for copies, checks and notices. "
    "The search by face starts by itself afterwards."
)
_WORKING_DEVICES = frozenset({"cpu", "cuda"})

_download_failed = threading.Event()


def _scanning_devices() -> set[str]:
    """What the workers that scan have last reported. The embedded server has no others."""
    if settings.EMBEDDED:
        return set()
    heard = Worker.objects.filter(seen_at__gt=timezone.now() - WORKER_GRACE).values_list("queues", "device")
    return {device for queues, device in heard if Queue.IMAGE in queues or Queue.VIDEO in queues}


def copies_only() -> bool:
    """Whether this process does without faces.

    Each file that it analyses so must be fetched again later. So it waits instead while the models are
    still being downloaded, or another worker has them.
    """
    try:
        engine.analyser().models  # noqa: B018 - it raises if they are not there
    except ModelsMissing:
        is_not_coming = settings.MODEL_DIR is not None or _download_failed.is_set()
        return is_not_coming and _scanning_devices().isdisjoint(_WORKING_DEVICES)
    except EngineError:
        return False
    return False


def scanning_lacks_models() -> bool:
    """In production, the process that asks may have the models while those that scan do not."""
    devices = _scanning_devices()
    return bool(devices) and devices.isdisjoint(_WORKING_DEVICES)


def faces_are_waiting() -> bool:
    """For pages, which may be served where there are never any models."""
    return copies_only() if settings.EMBEDDED else laps.face_gap().exists()


def obstacle() -> str | None:
    """What keeps this process from comparing faces, as a sentence for staff."""
    try:
        # Every page asks, and for a model that brings its calibration the database has nothing to add.
        if not calibration.shipped(engine.analyser().models.model_id):
            calibrations.current()
    except ModelsMissing as missing:
        if not copies_only():
            return _("Searching starts when the face models have been downloaded.")
        text = _(
            "The face models are missing, so no face is searched for. The search for copies, checks and "
            "notices go on. Put %(files)s in the folder %(folder)s."
        )
        return text % {"files": ", ".join(missing.files), "folder": missing.folder}
    except calibrations.Uncalibrated:
        return _("Searching is waiting for a calibration of the face model (Settings › Search and review).")
    except EngineError as error:
        return _("Searching is waiting: %(cause)s") % {"cause": error}
    return None


def warning() -> str | None:
    """In production the models live on the workers, so the web server knows only what they have done."""
    if settings.EMBEDDED:
        return obstacle() or _device_warning()
    if faces_are_waiting():
        return _(
            "The workers lack the face models, so no face is searched for. The search for copies, checks "
            "and notices go on."
        )
    return None


def _device_warning() -> str | None:
    """A GPU that `auto` has never been able to use is for `doctor` to mention."""
    falls_back = settings.DEVICE == "auto"
    if not (cause := engine.analyser().device_fault(at_work=falls_back)):
        return None
    if falls_back:
        return _("Searching goes on more slowly, on the CPU, until a restart. %(cause)s") % {"cause": cause}
    return _("Searching is waiting: %(cause)s") % {"cause": cause}


def can_scan() -> bool:
    """A device that has failed is no obstacle here, since only work tries it again."""
    return not settings.EMBEDDED or obstacle() is None or copies_only()


@contextmanager
def or_later() -> Iterator[None]:
    """Makes a job wait for the models, rather than fail for want of them."""
    try:
        yield
    except EngineError:
        raise ledger.Later(RETRY_SECONDS) from None


@contextmanager
def or_when_models_arrive() -> Iterator[None]:
    """As `or_later`, for `JOBS_THAT_NEED_MODELS`. One job looks out for missing models, for all."""
    with or_later():
        try:
            yield
        except ModelsMissing:
            if not copies_only():
                raise
            if not Job.objects.filter(name=laps.NOTE_MODEL, repeats=False, died_at=None).exists():
                ledger.enqueue(laps.NOTE_MODEL)
            raise ledger.Later(MISSING_RETRY_SECONDS) from None


def call_waiting_jobs() -> None:
    now = timezone.now()
    Job.objects.filter(name__in=JOBS_THAT_NEED_MODELS, lease=None, attempts=0, due_at__gt=now).update(
        due_at=now
    )


def waiting_for_engine(work: Callable[[Batch[Media]], None]) -> Callable[[Batch[Media]], None]:
    """A fault of the installation is no fault of the media, so it uses up none of their attempts."""

    def patient(batch: Batch[Media]) -> None:
        try:
            work(batch)
        except EngineError as error:
            logger.error("Scanning is waiting: %s", error)
            with batch.commit() as held:
                batch.defer(held, timezone.now() + ENGINE_RETRY)

    return patient


def _keep_downloading() -> None:
    for pause in chain(DOWNLOAD_RETRY_SECONDS, repeat(DOWNLOAD_RETRY_SECONDS[-1])):
        time.sleep(pause)
        with suppress(EngineError):
            store.ensure_models(engine.vision_config())
            return


def download(console: Console) -> bool:
    """Gets the models if they are not here, showing progress. On failure it says what to put where."""
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn()
    with Progress(*columns, console=console, transient=True) as bars:
        tasks: dict[str, TaskID] = {}

        def show(name: str, done: int, total: int | None) -> None:
            if name not in tasks:
                console.print(f"Downloading {name}")
                tasks[name] = bars.add_task(name)
            bars.update(tasks[name], completed=done, total=total)

        try:
            store.ensure_models(engine.vision_config(), show)
        except ModelsMissing as missing:
            console.print(f"{missing} {WITHOUT_MODELS}")
            if settings.MODEL_DIR is None and not _download_failed.is_set():
                _download_failed.set()
                threading.Thread(target=_keep_downloading, name="models", daemon=True).start()
            return False
        except EngineError as error:
            console.print(f"{error} Casework is available meanwhile; searching starts by itself afterwards.")
            return False
    return True
