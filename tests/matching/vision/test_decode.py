import contextlib
import struct

import numpy as np
import pillow_heif
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from matching.vision import limits
from matching.vision.images.decode import WORKING_PIXELS, decode
from matching.vision.results import Code, Rejected
from tests.matching.vision.pictures import difference, png_chunk, png_claiming, quadrants, saved
from tests.material import evaluation_data

# How a camera stores a picture that each orientation then sets upright.
STORED = {
    1: lambda p: p,
    2: lambda p: p[:, ::-1],
    3: lambda p: p[::-1, ::-1],
    4: lambda p: p[::-1],
    5: lambda p: p.swapaxes(0, 1),
    6: lambda p: np.rot90(p, 1),
    7: lambda p: p[::-1, ::-1].swapaxes(0, 1),
    8: lambda p: np.rot90(p, -1),
}
KINDS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF"]


def refusal(data):
    with pytest.raises(Rejected) as raised:
        decode(data)
    return raised.value.failure


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_every_orientation_is_turned_upright_exactly_once(kind):
    # The HEIC and AVIF writers store both the container's own rotation and the EXIF one.
    for orientation, stored in STORED.items():
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        picture = decode(saved(np.ascontiguousarray(stored(quadrants())), kind, exif=exif.tobytes()))
        assert (picture.width, picture.height) == (96, 64), orientation
        assert difference(picture.pixels, quadrants()) < 8, orientation


def test_every_sample_format_decodes_or_is_refused_by_name():
    paths = [path for path in evaluation_data("formats").rglob("*") if path.is_file()]
    assert len(paths) > 100
    for path in paths:
        if path.name.startswith("plum-blossom"):
            # It repeats a box that the standard allows once, so libavif will not read it.
            assert "AVIF" in refusal(path.read_bytes()).detail
            continue
        picture = decode(path.read_bytes())
        assert picture.pixels.shape == (picture.height, picture.width, 3), path.name
        assert picture.pixels.dtype == np.uint8
        assert picture.pixels.any() == (path.name != "L_exif_xmp_iptc.heic"), path.name  # that one is black
        assert picture.animated == (path.name in ("chi.gif", "iss634.apng", "iss634.webp")), path.name


@pytest.mark.parametrize(
    ("name", "like"),
    [
        ("pillow/pil_sample_cmyk.jpg", "pillow/pil_sample_rgb.jpg"),
        ("exif-orientation/Portrait_5.jpg", "exif-orientation/Portrait_1.jpg"),
        ("pillow/hopper_lzw.tif", "pillow/hopper.png"),
    ],
)
def test_a_sample_looks_like_its_plain_twin(name, like):
    first, second = (decode(evaluation_data(f"formats/{each}").read_bytes()).pixels for each in (name, like))
    assert difference(first, second) < 20


def test_a_tiled_phone_photo_is_upright():
    data = evaluation_data("formats/heic/arrow.heic").read_bytes()
    assert difference(decode(data).pixels, np.asarray(pillow_heif.open_heif(data, bgr_mode=True))) < 1


def test_cmyk_is_not_inverted():
    cmyk = Image.fromarray(quadrants()[..., ::-1]).convert("CMYK")
    assert difference(decode(saved(cmyk, "JPEG")).pixels, quadrants()) < 8


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_not_clipped(kind):
    ramp = np.tile(np.arange(256, dtype=np.uint16), (8, 1))
    assert (decode(saved(Image.fromarray(ramp * 257), kind)).pixels[..., 0] == ramp).all()


@pytest.mark.parametrize(("mode", "options"), [("LA", {}), ("RGBA", {}), ("P", {"transparency": 0})])
def test_transparent_parts_are_white_and_the_rest_keeps_its_colour(mode, options):
    image = Image.new(mode, (2, 1))
    if mode == "P":
        image.putpalette([0, 0, 0, 90, 90, 90])
    image.putpixel((1, 0), {"LA": (90, 255), "RGBA": (90, 90, 90, 255), "P": 1}[mode])
    assert decode(saved(image, "PNG", **options)).pixels.tolist() == [[[255] * 3, [90] * 3]]


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_without_its_last_bytes_gives_what_is_there(progressive):
    original = quadrants(640, 480)
    data = saved(original, "JPEG", progressive=progressive)
    assert difference(decode(data[: len(data) * 3 // 4]).pixels[:200], original[:200]) < 8


def test_broken_metadata_does_not_cost_the_picture():
    data = saved(quadrants(), "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7fnonsense")
    assert difference(decode(data).pixels, quadrants()) < 8


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"%PDF-1.7\n", "PDF"),
        (b'\xef\xbb\xbf<?xml version="1.0"?>\n<svg xmlns="x"/>', "SVG"),
        (b"\n<!DOCTYPE HTML><p>", "HTML"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "PostScript"),
        (b"\xff\x0a\x00", "JPEG XL"),
        (b"\0\0\0\x18ftypisom\0\0\0\0", "MP4"),
    ],
)
def test_other_formats_are_refused_by_name(data, name):
    failure = refusal(data)
    assert (failure.code, failure.detail) == (Code.UNSUPPORTED_FORMAT, name)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", Code.NOT_AN_IMAGE),
        (b"P6 1 1 255 abc", Code.NOT_AN_IMAGE),
        (b"\xff\xd8\xff\xe0 and no more", Code.CORRUPT),
        (png_claiming(10_001, 10_000), Code.TOO_MANY_PIXELS),
        (png_claiming(2**31 - 1, 2**31 - 1), Code.TOO_MANY_PIXELS),
        (png_claiming(1, 1_000_000), Code.EXTREME_SHAPE),
        (b"GIF89a\xff\xff\xff\xff\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;", Code.TOO_MANY_PIXELS),
        (png_claiming(8, 8, png_chunk(b"acTL", struct.pack(">II", 5_000_000, 0))), Code.TOO_MANY_FRAMES),
    ],
    ids=lambda value: value if isinstance(value, Code) else "",
)
def test_floods_and_nonsense_are_refused_from_the_header(data, code):
    assert refusal(data).code == code


def test_a_picture_at_the_limit_is_shrunk_as_it_is_read():
    picture = decode(saved(Image.new("L", (10_000, 10_000), 77), "JPEG"))
    assert picture.width * picture.height == limits.MAX_PIXELS
    assert picture.pixels[..., 0].size <= WORKING_PIXELS
    assert (picture.scale, picture.pixels[0, 0, 0]) == (4, 77)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 120), st.integers(1, 120), st.sampled_from(KINDS))
@example(1, 1, "JPEG")
@example(2048, 1, "PNG")
def test_any_size_decodes_to_that_size(width, height, kind):
    assert decode(saved(quadrants(width, height), kind)).pixels.shape == (height, width, 3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_file_is_decoded_or_refused_and_nothing_else(kind):
    whole, chance = saved(quadrants(), kind), np.random.default_rng(0)
    for _ in range(25):
        data = bytearray(whole[: chance.integers(len(whole) // 2, len(whole) + 1)])
        for position in chance.integers(12, len(data), 3):
            data[position] = chance.integers(256)
        with contextlib.suppress(Rejected):
            assert decode(bytes(data)).pixels.ndim == 3
