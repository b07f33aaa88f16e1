"""Whether the face models can be used. Until they can, casework goes on and scanning waits."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TextColumn

from matching import engine
from matching.crawl.handoff import Media
from matching.search import calibrations
from matching.vision.errors import EngineError, ModelsMissing
from matching.vision.faces import calibration
from matching.vision.models import store
from protection.jobs import ledger
from protection.jobs.streams import Batch

logger = logging.getLogger(__name__)

# Files that someone has just put in place are noticed within this time.
RETRY_SECONDS = 3
# An engine that is there but will not start is tried less often, since each try costs a process.
ENGINE_RETRY = timedelta(seconds=30)


def obstacle() -> str | None:
    """What keeps this process from comparing faces, as a sentence for staff."""
    try:
        # Every page asks, and for a model that brings its calibration the database has nothing to add.
        if not calibration.shipped(engine.analyser().models.model_id):
            calibrations.current()
    except ModelsMissing as missing:
        text = _("Searching is waiting for the face models. Put %(files)s in the folder %(folder)s.")
        return text % {"files": ", ".join(missing.files), "folder": missing.folder}
    except calibrations.Uncalibrated:
        return _("Searching is waiting for a calibration of the face model (Settings › Search and review).")
    except EngineError as error:
        return _("Searching is waiting: %(cause)s") % {"cause": error}
    return None


def warning() -> str | None:
    """In production the models live on the workers, which the web server cannot speak for."""
    return obstacle() or _device_warning() if settings.EMBEDDED else None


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
    return not settings.EMBEDDED or obstacle() is None


@contextmanager
def or_later() -> Iterator[None]:
    """Makes a job wait for the models, rather than fail for want of them."""
    try:
        yield
    except EngineError:
        raise ledger.Later(RETRY_SECONDS) from None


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
        except EngineError as error:
            console.print(f"{error} Casework is available meanwhile; searching starts by itself afterwards.")
            return False
    return True
