import json

import cv2
import numpy as np
import pytest

from matching.vision.copies import HashList, InvalidHashFile, fingerprint, read_hashes, write_pdq, write_vpdq
from matching.vision.copies.exchange import MAX_FILE_BYTES
from tests.matching.vision.copies.pictures import collage, owners

A, B = "0f1e2d3c4b5a6978" * 4, "a5b4c3d2e1f00918" * 4
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n",
        f"\n  {A.upper()} \r\n\r\n0x{B}\r{A}",
        f"# exported today\npdq {A}\npdq,{B}\n,,\n",
        f"{A},100,one.jpg\n{B},100,2\n",
        f"hash={A},norm=128,delta=0,quality=100,filename=a.jpg\nhash={B},quality=100\n",
        f'Our hashes\nfile;SHA-256;PDQ hash\n"a;b.jpg";{B};{A}\nc.jpg;{A};{B}\n',
        f'ハッシュ\tメモ\n"{A}"\t写真\n{B}\t表\n',
        f"{A}\n{B}".translate(FULL_WIDTH),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_pdq_lists_read_alike_however_they_were_saved(text, encoding):
    read = read_hashes(text.encode(encoding))
    assert [(each.pdq.hex(), each.quality) for each in read.pictures] == [(A, 100), (B, 100)]
    assert read.videos == ()


@pytest.mark.parametrize(
    "text",
    [
        f"0,100,{A},0.000\n45,62,{B},1.500\n",
        f"0,{A},100,0\n45,{B},62,1.5\n",
        f"{A},100,0.0\n{B},62,1.5\n",
        f"frame;quality;hash;timestamp\n0;1.00E+02;{A};0\n45;62,0;{B};1,5\n",
        f'vpdq ["{A},100,0.0", "{B},62,1.5e+00"]',
        json.dumps([f"{A},100,0.0", f"{B},62,1.5"], indent=2),
    ],
)
def test_every_vpdq_layout_gives_the_same_video(text):
    (frames,) = read_hashes(text.encode()).videos
    assert [(at, each.pdq.hex(), each.quality) for at, each in frames] == [(0, A, 100), (1.5, B, 62)]


def test_frames_whose_time_starts_again_are_another_video():
    read = read_hashes(f"0,90,{A},0\n1,90,{A},1\n0,90,{B},0\n{A},30\n".encode())
    assert [len(frames) for frames in read.videos] == [2, 1]
    assert [each.usable for each in read.pictures] == [False]


@pytest.mark.parametrize(
    ("text", "problem", "line"),
    [
        ("", "empty", 0),
        ("pdq,quality\n", "empty", 0),
        ("PK\x03\x04", "not_text", 0),
        (f"{A[:-1]}\n{B}", "no_hash", 1),
        (f"{A}\n\nvideo_md5 {B[:32]}", "no_hash", 3),
        (f"{A}\nsee above", "no_hash", 2),
        (f"pdq\nmissing\n{A}", "no_hash", 2),
        (f"{A},{B}", "several_hashes", 1),
        (f"{A},101", "bad_quality", 1),
        (f"{A},-5", "bad_quality", 1),
        (f"0,90,{A},nan", "bad_time", 1),
        (f'{A}\n["{B},90"]', "bad_list", 2),
        (f'["{B},90,0.0",\n', "bad_list", 1),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_line(text, problem, line):
    with pytest.raises(InvalidHashFile) as refusal:
        read_hashes(text.encode())
    assert (refusal.value.problem, refusal.value.line) == (problem, line)
    assert str(refusal.value).startswith(f"Line {line}:") == bool(line)


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(InvalidHashFile, match="over 10 MB"):
        read_hashes(bytes(MAX_FILE_BYTES + 1))


def test_exported_pictures_find_their_copies_and_blank_ones_are_left_out():
    framed = fingerprint(cv2.copyMakeBorder(collage(1), 20, 20, 0, 0, cv2.BORDER_CONSTANT))
    text = write_pdq([framed, fingerprint(np.zeros((64, 64), np.uint8)), framed])
    assert text.split() == [framed.pdq.hex(), framed.views[1].upright.hex()]
    imported = HashList(("owner", each) for each in read_hashes(text.encode()).pictures)
    assert owners(imported.search(fingerprint(collage(1)[:, ::-1]))) == ["owner"]


def test_exported_videos_are_read_back():
    videos = [[(at, fingerprint(collage(seed))) for at in (0, 3600.125)] for seed in (1, 2)]
    text = write_vpdq(videos)
    assert json.loads(text.splitlines()[0])[1] == f"{videos[0][1][1].pdq.hex()},100,3600.125"
    assert write_vpdq(read_hashes(text.encode()).videos) == text
