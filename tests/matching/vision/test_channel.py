import io
import json
import pickle
import socket
import struct

import numpy as np
import pytest

from matching.vision.results import Analysis, Code, Face, Failure
from matching.vision.sandbox import codec, process
from matching.vision.sandbox.channel import Channel
from matching.vision.sandbox.messages import Read

FACE = Face((1, 2, 3, 4), ((0, 1),) * 5, 0.9, 3.5, np.array([0.6, 0.8], np.float32), usable=True)
ANSWER = tuple[Analysis | Failure, ...]


@pytest.fixture
def ends():
    first, second = socket.socketpair()
    with first, second:
        yield first, Channel(second, max_bytes=10_000)


def test_an_answer_arrives_as_it_was_sent(ends):
    Channel(ends[0], 0).send([Analysis(4, 3, "PNG", (FACE,)), Failure(Code.CORRUPT, "壊れた")])
    analysis, failure = ends[1].receive(ANSWER)
    assert failure == Failure(Code.CORRUPT, "壊れた")
    assert analysis.faces[0].landmarks == FACE.landmarks
    assert np.array_equal(analysis.faces[0].vector, FACE.vector)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("score", float("nan")),
        ("score", "1"),
        ("usable", 1),
        ("box", [1, 2, 3]),
        ("vector", 7),
        ("vector", None),
    ],
)
def test_a_field_of_the_wrong_kind_is_refused(field, value):
    blobs = []
    packed = codec.pack(FACE, blobs)
    packed["Face"][field] = value
    with pytest.raises(codec.BadMessage):
        codec.unpack(Face, packed, blobs)


def test_a_vector_that_is_not_finite_is_refused():
    packed = codec.pack(FACE, [])
    with pytest.raises(codec.BadMessage):
        codec.unpack(Face, packed, [np.array([np.inf], np.float32).tobytes()])


def framed(text):
    return struct.pack("<II", 1, len(text)) + text


@pytest.mark.parametrize(
    "sent",
    [
        framed(pickle.dumps([FACE])),
        framed(json.dumps([{"Popen": {"args": "true"}}]).encode()),
        framed(json.dumps([{"Failure": {"code": "new", "detail": ""}}]).encode()),
        framed(b"[" * 9000),
        struct.pack("<II", 1, 2**31),
        struct.pack("<I", 2**31),
    ],
    ids=["pickle", "other class", "unknown code", "deep", "long", "many parts"],
)
def test_a_message_that_is_not_the_expected_answer_is_refused(ends, sent):
    ends[0].sendall(sent)
    with pytest.raises(codec.BadMessage):
        ends[1].receive(ANSWER)


@pytest.mark.parametrize("read", [Read(-1, 1), Read(0, -1), Read(0, 2**30), Read(2**70, 1)])
def test_a_process_cannot_make_the_server_read_without_bound(read):
    with pytest.raises(codec.BadMessage):
        process._part(io.BytesIO(b"video"), read)
