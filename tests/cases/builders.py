"""Cases made through the real domain functions."""

from contextlib import contextmanager
from unittest import mock

from cases.casework import lifecycle
from cases.consent import wordings
from cases.identity import identity_check, photos
from cases.intake import drafts, submission
from cases.models import ConsentKind
from matching.vision.analyser import Analyser
from matching.vision.results import Portrait
from protection.devtools.demo.drawn_people import portrait
from tests.ledger import drain


def new_case(caseworker, consents=("search", "evidence", "removal"), name="Client A", **details):
    """An open case, assigned to the caseworker: enough for work on known URLs."""
    kinds = [ConsentKind(kind) for kind in consents]
    return lifecycle.register(name, adult=True, consents=kinds, actor=caseworker, **details)


_portraits = {}


@contextmanager
def _inspecting_each_photo_once():
    """Hundreds of tests enrol the same few photos, and each takes nine embeddings."""
    inspect = Analyser.inspect_portrait

    def remembered(analyser, data):
        key = analyser.models.model_id, data
        if not isinstance(_portraits.get(key), Portrait):
            _portraits[key] = inspect(analyser, data)
        return _portraits[key]

    with mock.patch.object(Analyser, "inspect_portrait", remembered):
        yield


def searching_case(caseworker, supervisor, photos, **details):
    """An approved case. The photos go through the real checks, so this needs the models."""
    with _inspecting_each_photo_once():
        case = verified_case(caseworker, photos, **details)
        drain()
    case = identity_check.approve(case, actor=supervisor)
    drain()
    return case


def verified_case(caseworker, pictures, **details):
    """The identity check is recorded, and the photo checks are queued but have not run."""
    case = new_case(caseworker, **details)
    for picture in pictures:
        photos.add(case, picture, actor=caseworker)
    return identity_check.verify(case, "video_call", actor=caseworker)


def approved_case(caseworker, supervisor, **details):
    """An approved case with one drawn photo, whose check is recorded without the models."""
    case = verified_case(caseworker, [portrait(1, 0)], **details)
    photos.record_check(case.photos.get())
    return identity_check.approve(case, actor=supervisor)


def submitted_case(*, age_in_doubt=False, **answers):
    """A case from the public form, and its receipt code."""
    draft = drafts.start(age_in_doubt=age_in_doubt)
    agreed = {kind: wordings.current(kind, "en").pk for kind in ("search", "removal")}
    drafts.update(draft, **{"display_name": "Client B", "consents": agreed, **answers})
    return submission.submit(draft, "en")
