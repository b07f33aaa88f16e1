"""Pictures for the engine's tests."""

import io
import struct
import zlib
from functools import cache

import cv2
import numpy as np
from PIL import Image

from protection.devtools.demo import drawn_people
from tests.material import evaluation_data

# The model still knows the first three in a small frame of video, and takes the others for strangers.
DISTINCT_PEOPLE = (10, 24, 6, 25, 44)


def pixels_of(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


def saved(image, kind, **options):
    """A Pillow image, or BGR pixels, as a file's bytes."""
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image[..., ::-1])
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@cache
def drawn(person=0):
    return drawn_people.portrait(person)


def studio(person, expression="neutral"):
    return (evaluation_data("faces/studio") / f"p{person:03}" / f"{expression}.jpg").read_bytes()


def drawn_sitter(person, expression="neutral"):
    """Stands in for `studio`, with people from 1 to 5."""
    take = {"neutral": 0, "smiling": 60}[expression]
    return drawn_people.portrait(DISTINCT_PEOPLE[person - 1], take, size=(512, 512))


def quadrants(width=96, height=64):
    """Four colours, so that any turn, flip or swap of channels shows."""
    colours = np.array([[[200, 40, 40], [40, 200, 40]], [[40, 40, 200], [220, 220, 60]]], np.uint8)
    return cv2.resize(colours, (width, height), interpolation=cv2.INTER_NEAREST)


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def png_chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def png_claiming(width, height, extra=b""):
    """A header of any size, with next to no pixels behind it."""
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + extra
        + png_chunk(b"IDAT", zlib.compress(bytes(100)))
        + png_chunk(b"IEND", b"")
    )
