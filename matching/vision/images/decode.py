"""Untrusted bytes to an upright 8-bit BGR picture. Only analysis processes import this module."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile

from matching.vision import limits
from matching.vision.images.formats import Format, FormatKind, sniff
from matching.vision.results import Code, Rejected

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False, decode_threads=1)
ImageFile.LOAD_TRUNCATED_IMAGES = True
# Pillow raises at twice this figure, also for a later frame that is larger than the header said.
Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS // 2
warnings.simplefilter("ignore", Image.DecompressionBombWarning)

# A larger picture is shrunk as it is read. Faces that the detector can see in it keep enough detail.
WORKING_PIXELS = 16_000_000
_ANIMATED = {"GIF", "PNG", "WebP", "AVIF"}
_JPEG_FLAGS = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}
# For each EXIF orientation: whether to transpose, then OpenCV's flip code.
_ORIENTATIONS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: np.ndarray
    # The upright size in the file, which `pixels` may be smaller than.
    width: int
    height: int
    format: str
    animated: bool = False

    @property
    def scale(self) -> float:
        """Pixels of the file for each of `pixels`."""
        return max(self.width, self.height) / max(self.pixels.shape[:2])


def decode(data: bytes, max_pixels: int = WORKING_PIXELS) -> Picture:
    """The picture, or the first frame of an animation."""
    found = image_format(data)
    with decoder_errors(found), open_image(io.BytesIO(data), found) as image:
        animated = found.name in _ANIMATED and bool(getattr(image, "is_animated", False))
        reduction = math.ceil(math.sqrt(image.width * image.height / max_pixels))
        pixels = None
        if found.name == "JPEG" and image.mode in ("RGB", "L"):
            # OpenCV decodes straight to BGR, which saves Pillow's two copies. It gives up on more damage.
            flags = _JPEG_FLAGS[min(8, 1 << (reduction - 1).bit_length())] | cv2.IMREAD_IGNORE_ORIENTATION
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        if pixels is None:
            pixels = to_bgr(image, reduction)
        # Read after loading: plug-ins that turn the picture themselves clear the tag by then.
        transpose, flip = _ORIENTATIONS.get(_orientation(image), (False, None))
        width, height = image.size
    if transpose:
        pixels, width, height = cv2.transpose(pixels), height, width
    if flip is not None:
        pixels = cv2.flip(pixels, flip)
    return Picture(pixels, width, height, found.name, animated)


def image_format(head: bytes) -> Format:
    found = sniff(head)
    if found is None:
        raise Rejected(
            Code.NOT_AN_IMAGE, "The file is not in any known format." if head else "The file is empty."
        )
    if found.kind is not FormatKind.IMAGE:
        raise Rejected(Code.UNSUPPORTED_FORMAT, found.name)
    return found


def open_image(file: IO[bytes], found: Format) -> Image.Image:
    """Reads the header only, and refuses what is past the limits."""
    image = Image.open(file, formats=[found.reader])
    check_size(*image.size, limits.MAX_PIXELS)
    # Other formats state no count, and are cut at the limit as they are read.
    if found.name in _ANIMATED - {"GIF"} and getattr(image, "n_frames", 1) > limits.MAX_ANIMATION_FRAMES:
        raise Rejected(
            Code.TOO_MANY_FRAMES, f"The animation has over {limits.MAX_ANIMATION_FRAMES:,} frames."
        )
    return image


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise Rejected(Code.TOO_MANY_PIXELS, f"{width} × {height} is over {max_pixels // 10**6} megapixels.")
    longer, shorter = max(width, height), min(width, height)
    if longer > max(limits.MAX_SIDE_AT_ANY_RATIO, shorter * limits.MAX_ASPECT_RATIO):
        raise Rejected(Code.EXTREME_SHAPE, f"{width} × {height} is too long and thin.")


@contextlib.contextmanager
def decoder_errors(found: Format) -> Iterator[None]:
    try:
        yield
    except (Rejected, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise Rejected(
            Code.TOO_MANY_PIXELS, f"It is over {limits.MAX_PIXELS // 10**6} megapixels."
        ) from error
    except Exception as error:  # decoders raise every kind of error on damaged input
        raise Rejected(Code.CORRUPT, f"The {found.name} file is damaged.") from error


def to_bgr(image: Image.Image, reduction: int = 1) -> np.ndarray:
    image.load()
    if image.mode.startswith("I") or image.mode == "F":
        image = _eight_bit(image)
    transparent = image.has_transparency_data
    mode = "RGBA" if transparent else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    if reduction > 1:
        image = image.reduce(reduction)
    if transparent:
        # As a browser shows it on a plain page.
        page = Image.new("RGB", image.size, "white")
        page.paste(image, mask=image)
        image = page
    return np.frombuffer(image.tobytes("raw", "BGR"), np.uint8).reshape(image.height, image.width, 3)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys at 255 instead of scaling them."""
    values = np.asarray(image)
    if image.mode.startswith("I;16"):
        return Image.fromarray((values >> 8).astype(np.uint8))
    white = next((level for level in (1, 255, 65535) if values.max() <= level), float(values.max()))
    return Image.fromarray(cv2.convertScaleAbs(values, alpha=255 / white))


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # noqa: BLE001 - broken metadata must not cost the picture
        return 1
