"""What review tells the apps above it, inside the transaction of the decision."""

from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import UUID

from protection.core.hooks import Hook
from protection.staff.models import Staff

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from cases.models import Case, MinorStop
    from matching.occurrences import Links, Occurrence, Shown


@dataclass(frozen=True)
class Confirmation:
    """One location that staff confirmed should come down."""

    candidate_id: UUID
    page_url: str
    media_url: str
    # `Fingerprint.to_bytes()`: one for a picture, one for each sampled frame of a video.
    fingerprints: list[bytes]
    # The client saw it and said that it shows them. A look-alike case needs this before any notice.
    client_confirmed: bool


confirmed: Hook[["Case", list[Confirmation], Staff], None] = Hook()
# The last confirmation of this candidate was undone. A receiver may refuse.
unconfirmed: Hook[["Case", UUID, Staff], None] = Hook()
# One decision was undone, which had confirmed these pairs of page and file. A receiver may refuse.
places_unconfirmed: Hook[["Case", list[tuple[str, str]], Staff], None] = Hook()
# How many captures undoing it would destroy.
evidence_of_places: Hook[["Case", list[tuple[str, str]]], int] = Hook()
client_confirmed: Hook[["Case", UUID], None] = Hook()
# The client's latest answer is no longer that it shows them.
client_unconfirmed: Hook[["Case", UUID], None] = Hook()

# What an app holds that has one of these addresses, digests or ids.
occurrences_at: Hook[["Links"], "Iterable[Occurrence]"] = Hook()
# All that it holds, in these cases or in any, to compare with the hashes and these addresses of an item.
all_occurrences: Hook[["Collection[UUID] | None", "Collection[str]"], "Iterable[Occurrence]"] = Hook()
# The files that it knows these pages to show.
shown_on: Hook[["Collection[str]"], "Iterable[Shown]"] = Hook()
# More rows, or more addresses, may belong to the stop. Their cases are locked.
stop_widened: Hook[["MinorStop"], None] = Hook()
# These rows were part of a stop that has been lifted.
stop_lifted: Hook[["MinorStop", "Collection[UUID]"], None] = Hook()
# Once, on data that the first release stored.
upgrading: Hook[[], None] = Hook()
