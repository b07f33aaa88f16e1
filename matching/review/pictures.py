"""A candidate's stored pictures: the face, the whole picture or still, and a blurred one for a sheet."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Q

from matching import engine
from matching.crawl import file_pages
from matching.crawl.models import Media, Source
from matching.models import Candidate
from matching.search.interruptions import again_while_killed
from matching.vision.faces.kinds.turn import view_of
from matching.vision.faces.quality import ENROLLED_SIZE
from matching.vision.results import Face
from protection.vault import files

CROP_LABEL = "candidate.crop"
PICTURE_LABEL = "candidate.picture"
# Enough to judge a picture and to describe it for the watch list.
PICTURE_SIDE = 1280
BLURRED_LABEL = "candidate.blurred"
BLURRED_SIDE = 256
# What `keep` and `discard` change.
FIELDS = ("crop_file", "picture_file", "blurred_file", "view")


@dataclass(frozen=True)
class Pictures:
    """JPEGs made by an analyser. Either may be missing: a copy may show no face."""

    crop: bytes | None = field(default=None, repr=False)
    picture: bytes | None = field(default=None, repr=False)
    # How the face in `crop` is turned, if it is good enough to become a reference.
    view: str = ""
    # For the sheet of a post.
    blurred: bytes | None = field(default=None, repr=False)


# For a file whose candidate needed no pictures when it was analysed. Compare by identity.
NOT_RENDERED = Pictures()


def render(data: bytes, face: Face | None, *, blurred: bool = False) -> Pictures:
    """Call it outside any transaction."""
    analyser = engine.analyser()
    face_only = again_while_killed(lambda: analyser.render(data, face.box, face.landmarks)) if face else None
    whole = again_while_killed(lambda: analyser.render(data, max_side=PICTURE_SIDE))
    small = None
    if blurred:
        small = again_while_killed(lambda: analyser.render(data, max_side=BLURRED_SIDE, blur=True, grey=True))
    crop, picture, tile = (jpeg if isinstance(jpeg, bytes) else None for jpeg in (face_only, whole, small))
    return Pictures(
        crop, picture, view_of(face) if face and face.usable and face.size >= ENROLLED_SIZE else "", tile
    )


def keep(candidate: Candidate, pictures: Pictures) -> None:
    """Replaces what was stored. The caller saves the candidate."""
    discard(candidate)
    if pictures.crop:
        candidate.crop_file = files.put(candidate.case_id, CROP_LABEL, pictures.crop)
    if pictures.picture:
        candidate.picture_file = files.put(candidate.case_id, PICTURE_LABEL, pictures.picture)
    if pictures.blurred:
        candidate.blurred_file = files.put(candidate.case_id, BLURRED_LABEL, pictures.blurred)
    candidate.view = pictures.view


def discard(candidate: Candidate) -> None:
    """The caller saves the candidate."""
    files.delete(candidate.case_id, candidate.crop_file)
    files.delete(candidate.case_id, candidate.picture_file)
    files.delete(candidate.case_id, candidate.blurred_file)
    candidate.crop_file = candidate.picture_file = candidate.blurred_file = ""


def being_fetched(candidates: Iterable[Candidate]) -> set[UUID]:
    """Those whose file the crawl is still to fetch or analyse, so that their pictures may yet return."""
    owners = [(row.pk, file_pages.key_of_file(place.media_url)) for row in candidates for place in row.places]
    asked = Q(stage=Media.Stage.FETCH, source__state=Source.State.ACTIVE) | Q(stage__in=Media.WAITING)
    coming = set(
        Media.objects.filter(asked, key__in={key for _, key in owners}).values_list("key", flat=True)
    )
    return {pk for pk, key in owners if key in coming}


def crop(candidate: Candidate) -> bytes:
    return files.get(candidate.case_id, CROP_LABEL, candidate.crop_file)


def picture(candidate: Candidate) -> bytes:
    return files.get(candidate.case_id, PICTURE_LABEL, candidate.picture_file)


def blurred(candidate: Candidate) -> bytes:
    return files.get(candidate.case_id, BLURRED_LABEL, candidate.blurred_file)
