"""What `cases` does when a lower package calls a hook, and what it needs from the engine."""

from django.utils.translation import gettext as _

from cases import hooks
from matching.crawl.extraction.addresses import normalise
from matching.vision.results import Code, Failure
from protection import engine
from protection.refusals import Refused


def _clean_photo(upload: bytes) -> bytes:
    cleaned = engine.analyser().clean_photo(upload)
    if not isinstance(cleaned, Failure):
        return cleaned.data
    causes = {
        Code.FILE_TOO_LARGE: _("The file is over 30 MB. Choose a smaller one."),
        Code.TOO_MANY_PIXELS: _("The picture is over 100 megapixels. Choose a smaller one."),
        Code.UNSUPPORTED_FORMAT: _(
            "This kind of file is not supported. Choose a JPEG, PNG, HEIC or WebP photo."
        ),
        Code.EXTREME_SHAPE: _("The picture is too long and thin to be a photo. Choose another one."),
        Code.NOT_AN_IMAGE: _("The file is not an image. Choose a JPEG, PNG, HEIC or WebP photo."),
    }
    damaged = _("The image could not be read, and may be damaged. Choose another one.")
    raise Refused(str(cleaned.code), causes.get(cleaned.code, damaged))


def _url_forms(url: str) -> set[str]:
    return {normalise(url, page=page) or url for page in (True, False)}


def connect() -> None:
    hooks.clean_photo.connect(_clean_photo)
    hooks.url_forms.connect(_url_forms)
