"""Cases made through the real domain functions."""

from cases import identity, lifecycle, photos
from cases.models import ConsentKind
from tests.ledger import drain


def new_case(caseworker, consents=("search", "evidence", "removal"), name="Client A", **details):
    """An open case, assigned to the caseworker: enough for work on known URLs."""
    kinds = [ConsentKind(kind) for kind in consents]
    return lifecycle.register(name, adult=True, consents=kinds, actor=caseworker, **details)


def searching_case(caseworker, supervisor, photos, **details):
    """An approved case. The photos go through the real checks, so this needs the models."""
    case = verified_case(caseworker, photos, **details)
    drain()
    case = identity.approve(case, actor=supervisor)
    drain()
    return case


def verified_case(caseworker, pictures, **details):
    """The identity check is recorded, and the photo checks are queued but have not run."""
    case = new_case(caseworker, **details)
    for picture in pictures:
        photos.add(case, picture, actor=caseworker)
    return identity.verify(case, "video_call", actor=caseworker)
