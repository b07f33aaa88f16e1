"""Adults drawn by code, whom the real face models detect and tell apart. They depict nobody."""

import colorsys
import io
import random
import sys
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

# Drawn faces look alike to a model that was trained on photos, so like any unusual population they have
# a calibration of their own. Its note gives the commands that made it.
DRAWN_CALIBRATION = Path(__file__).with_name("calibration.json")
# The head is drawn at this size, then shrunk, which smooths its edges.
SIDE = 600
Colour = tuple[int, int, int]


def _colour(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = (round(part * 255) for part in colorsys.hsv_to_rgb(hue, saturation, value))
    return red, green, blue


def _shade(colour: Colour, factor: float) -> Colour:
    red, green, blue = (min(255, round(part * factor)) for part in colour)
    return red, green, blue


def _oval(x: float, y: float, across: float, down: float) -> tuple[float, float, float, float]:
    return x - across, y - down, x + across, y + down


def _head(person: int, take: int) -> Image.Image:
    chance = random.Random(f"person {person}")
    pick = chance.uniform
    # Takes cycle through expressions, so that enrolment does not take two of them for one photo.
    smile, gaze = (0, 11, 5)[take % 3], (0, -6, 6, 0)[take % 4]
    skin = _colour(pick(0.04, 0.09), pick(0.2, 0.55), pick(0.55, 0.98))
    hair = _colour(pick(0.03, 0.12), pick(0, 0.7), pick(0.08, 0.6))
    mid, across, down = SIDE / 2, pick(118, 150), pick(165, 190)
    eyes, apart = mid - pick(18, 42), pick(46, 64)
    nose, mouth = eyes + pick(55, 82), eyes + pick(112, 134)

    head = Image.new("RGBA", (SIDE, SIDE))
    draw = ImageDraw.Draw(head)
    draw.ellipse(_oval(mid, mid + (fall := pick(-50, 20)), across + pick(8, 36), 215 + fall), hair)
    draw.rectangle((mid - 62, mid, mid + 62, SIDE - 40), _shade(skin, 0.72))
    draw.ellipse(_oval(mid, SIDE + 40, 250, 130), _colour(pick(0, 1), 0.45, 0.5))
    for step in range(24):
        inset = 1 - step / 36
        draw.ellipse(_oval(mid, mid, across * inset, down * inset), _shade(skin, 0.8 + step / 110))
    draw.chord(_oval(mid + pick(-12, 12), mid - 30, across + 6, down - 15), 205 + pick(0, 20), 325, hair)
    if chance.random() < 0.3:
        draw.chord(_oval(mid, mid, across, down + 6), pick(25, 50), pick(130, 155), _shade(hair, 1.2))
    socket, cheek, nostril = pick(0.68, 0.92), pick(0.8, 1.12), pick(14, 30)
    for side in (-1, 1):
        draw.ellipse(_oval(mid + side * apart, eyes, 38, 24), _shade(skin, socket))
        draw.ellipse(_oval(mid + side * (apart + 22), nose, 30, 24), _shade(skin, cheek))
    draw.polygon([(mid, eyes), (mid - nostril, nose), (mid + nostril, nose)], _shade(skin, pick(0.78, 0.92)))
    head = head.filter(ImageFilter.GaussianBlur(5))

    draw = ImageDraw.Draw(head)
    wide, tall, iris = pick(20, 31), pick(7, 15), _colour(pick(0.05, 0.6), 0.6, pick(0.15, 0.5))
    brow, slant, thick, length = pick(22, 44), pick(-12, 12), chance.randint(4, 16), pick(22, 38)
    arch, fold, spectacles = pick(0, 12), pick(0.6, 0.95), chance.random() < 0.25
    for side in (-1, 1):
        x = mid + side * apart
        draw.ellipse(_oval(x, eyes, wide, tall), (240, 238, 232), _shade(skin, 0.35), 3)
        draw.ellipse(_oval(x + gaze, eyes, tall, tall), iris)
        draw.ellipse(_oval(x + gaze, eyes, 4, 4), (10, 10, 10))
        line = [
            (x - side * length, eyes - brow + slant),
            (x, eyes - brow - arch),
            (x + side * length, eyes - brow),
        ]
        draw.line(line, _shade(hair, 0.8), thick, "curve")
        draw.ellipse(_oval(mid + side * nostril * 0.6, nose, 7, 4), _shade(skin, 0.4))
        draw.line([(mid + side * (nostril + 8), nose), (mid + side * 62, mouth)], _shade(skin, fold), 3)
        if spectacles:
            draw.rounded_rectangle(_oval(x, eyes, apart - 6, 26), 14, outline=(40, 35, 35), width=4)
    lips, full = pick(30, 52) + smile, pick(6, 16) + smile / 2
    draw.ellipse(_oval(mid, mouth, lips, full), _colour(pick(0.96, 1), pick(0.3, 0.65), pick(0.45, 0.8)))
    draw.chord(_oval(mid, mouth - 3, lips - 4, 3 + smile), 0, 180, (235, 230, 220), _shade(skin, 0.3), 2)
    return head


def _backdrop(chance: random.Random, size: tuple[int, int]) -> Image.Image:
    width, height = size
    canvas = Image.new("RGB", size, _colour(chance.random(), 0.15, 0.85))
    draw = ImageDraw.Draw(canvas)
    for _ in range(40):
        box = _oval(*(chance.uniform(0, side) for side in (width, height, width / 5, height / 5)))
        shape = draw.rectangle if chance.random() < 0.6 else draw.ellipse
        shape(box, _colour(chance.random(), chance.uniform(0.05, 0.4), chance.uniform(0.3, 1)))
    return canvas


def _jpeg(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


@lru_cache(maxsize=128)
def portrait(person: int, take: int = 0, *, size: tuple[int, int] = (480, 480), roll: float = 0) -> bytes:
    """A JPEG. The takes of one person differ in setting, light, framing and angle, as photos do."""
    chance = random.Random(f"take {person} {take}")
    canvas = _backdrop(chance, size)
    side = round(min(size) * chance.uniform(0.7, 0.95))
    head = _head(person, take).resize(
        (round(side * (1, 0.92, 1.08, 0.96, 1.04)[take % 5]), side), Image.Resampling.LANCZOS
    )
    head = head.rotate(roll + chance.uniform(-8, 8), Image.Resampling.BICUBIC)
    left = round((size[0] - head.width) * chance.uniform(0.1, 0.9))
    canvas.paste(head, (left, size[1] - side), head)
    canvas = ImageEnhance.Color(canvas).enhance(chance.uniform(0.7, 1.2))
    return _jpeg(ImageEnhance.Brightness(canvas).enhance(chance.uniform(0.8, 1.1)))


@lru_cache(maxsize=128)
def scene(number: int, *, size: tuple[int, int] = (640, 480)) -> bytes:
    """A JPEG with nobody in it."""
    return _jpeg(_backdrop(random.Random(f"scene {number}"), size))


def write_population(folder: Path) -> None:
    """People other than the demo's, one subfolder each, for `protection calibrate`."""
    for person in range(1000, 1150):
        (folder / str(person)).mkdir(parents=True)
        for take in range(4):
            (folder / str(person) / f"{take}.jpg").write_bytes(portrait(person, take))


if __name__ == "__main__":
    write_population(Path(sys.argv[1]))
