"""Notes what a stop gains, and its lifting, outside the database. `restoring` repeats them."""

from base64 import b64encode
from uuid import UUID

from cases.models import MinorStop, StoppedUrl
from matching.crawl import handoff
from matching.models import StoppedFile, StoppedRow
from matching.vision.copies import frames_from_bytes, frames_to_bytes
from protection.jobs import journal

STOPPED, LIFTED = "minor_stop", "minor_stop_lifted"
# So many of a video's frames go into the journal: enough to know the whole of it again.
JOURNAL_FRAMES = 100


def _thinned(stored: bytes) -> str:
    frames = frames_from_bytes(stored)
    return b64encode(frames_to_bytes(frames[:: len(frames) // JOURNAL_FRAMES + 1])).decode()


def note_gains(
    item_id: UUID,
    stop: MinorStop | None,
    addresses: dict[str, StoppedUrl],
    rows: list[StoppedRow],
    files: list[StoppedFile],
) -> None:
    """The note holds no address, since it outlives the case."""
    payload = {
        "item": item_id,
        "case": stop and stop.case_id,
        "purge": bool(stop and stop.purge),
        "addresses": {mark.hash: mark.certain for mark in addresses.values()},
        "barred": sorted(handoff.barring_keys(addresses)),
        "rows": {str(row.row): row.certain for row in rows},
        "digests": {file.digest: file.certain for file in files if not file.frames},
        "hashes": [[_thinned(file.frames), file.is_video] for file in files if file.frames],
    }
    journal.note(STOPPED, payload)


def note_lifted(item_id: UUID) -> None:
    journal.note(LIFTED, {"item": item_id})
