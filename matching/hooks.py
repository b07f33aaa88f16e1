"""What review tells the apps above it, inside the transaction of the decision."""

from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import UUID

from protection.hooks import Hook
from protection.staff.models import Staff

if TYPE_CHECKING:
    from cases.models import Case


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
# A confirmation of this candidate was undone. A receiver may refuse.
unconfirmed: Hook[["Case", UUID, Staff], None] = Hook()
client_confirmed: Hook[["Case", UUID], None] = Hook()
