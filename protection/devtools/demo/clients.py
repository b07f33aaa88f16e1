"""Who is in the practice installation: drawn people, or the people in a folder of photos."""

import io
from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import Image, ImageDraw

from matching import engine
from matching.evaluation.faces import people as folders
from matching.vision.results import CleanPhoto
from protection.core.refusals import Refused
from protection.devtools.demo import drawn_people

CLIENTS = 3
REFERENCES = 3
STRANGERS = 18
# The gallery is held in memory.
MAX_GALLERY_BYTES = 1024**3


@dataclass(frozen=True)
class Cast:
    # For each client, the photos that they give.
    clients: list[list[bytes]] = field(repr=False)
    # Everything that the gallery shows: clients' other photos among strangers'.
    posted: list[bytes] = field(repr=False)
    drawn: bool
    # For each client, the one of `posted` that they know of.
    known: list[bytes] = field(default_factory=list, repr=False)


def _animation(person: int) -> bytes:
    """The client appears only in its last seconds."""
    size = (480, 360)
    stills = [drawn_people.scene(900 + number, size=size) for number in range(3)]
    first, *rest = (
        Image.open(io.BytesIO(jpeg)) for jpeg in [*stills, drawn_people.portrait(person, 9, size=size)]
    )
    buffer = io.BytesIO()
    first.save(buffer, "WEBP", save_all=True, append_images=rest, duration=1500, quality=85)
    return buffer.getvalue()


def _jpeg(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=75)
    return buffer.getvalue()


def shrunk(jpeg: bytes) -> bytes:
    picture = Image.open(io.BytesIO(jpeg))
    return _jpeg(picture.resize((picture.width * 3 // 4, picture.height * 3 // 4)))


def _cropped(jpeg: bytes) -> bytes:
    picture = Image.open(io.BytesIO(jpeg))
    width, height = picture.size
    return _jpeg(picture.crop((width // 10, height // 8, width * 9 // 10, height)))


def _partly_covered(jpeg: bytes) -> bytes:
    picture = Image.open(io.BytesIO(jpeg))
    width, height = picture.size
    ImageDraw.Draw(picture).rectangle((0, height * 0.45, width * 0.7, height * 0.65), "black")
    return _jpeg(picture)


def with_copies(cast: Cast) -> Cast:
    """Altered copies of the known pictures, which are found even without the face models."""
    cleaned = [engine.analyser().clean_photo(picture) for picture in cast.known]
    originals = [each.data for each in cleaned if isinstance(each, CleanPhoto)]
    copies = [alter(jpeg) for jpeg in originals for alter in (shrunk, _cropped, _partly_covered)]
    return replace(cast, posted=[*cast.posted, *copies])


def drawn() -> Cast:
    posted = [drawn_people.scene(number) for number in range(6)]
    posted += [
        drawn_people.portrait(CLIENTS + person, take) for person in range(STRANGERS) for take in range(2)
    ]
    known = []
    for person in range(CLIENTS):
        posted += [drawn_people.portrait(person, REFERENCES + take, size=(720, 540)) for take in range(3)]
        known.append(posted[-1])
        posted += [drawn_people.portrait(person, REFERENCES + 3, roll=90), _animation(person)]
    clients = [
        [drawn_people.portrait(person, take) for take in range(REFERENCES)] for person in range(CLIENTS)
    ]
    return Cast(clients, posted, drawn=True, known=known)


def from_folder(folder: Path) -> Cast:
    """Those with the most photos become the clients, and always keep one back for the gallery."""
    try:
        everyone = sorted(folders.read_people(folder), key=lambda person: -len(person.photos))
    except folders.UnusableFolder as error:
        raise Refused("unusable_folder", str(error)) from None
    if sum(path.stat().st_size for person in everyone for path in person.photos) > MAX_GALLERY_BYTES:
        raise Refused("folder_too_large", f"The photos in {folder} are over 1 GB. Choose fewer.")
    clients, posted, known = [], [], []
    for place, person in enumerate(everyone):
        photos = [folders.read_photo(path) for path in person.photos]
        given = min(REFERENCES, len(photos) - 1) if place < CLIENTS else 0
        if given:
            clients.append(photos[:given])
            known.append(photos[given])
        posted += photos[given:]
    if not clients:
        raise Refused("no_client", f"No subfolder of {folder} has two photos: one to give, and one to find.")
    return Cast(clients, posted, drawn=False, known=known)
