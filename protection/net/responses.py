"""What a fetch may cost, and what it gives."""

import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

from protection.net.errors import FetchError, FetchReason

# Bounds what one compressed chunk may become before the size limit is looked at again.
INFLATE_STEP = 256 << 10


@dataclass(frozen=True, slots=True)
class Limits:
    max_bytes: int = 32 << 20  # after decompression
    seconds: float = 120  # in all, with every redirect
    patience: float = 20  # how long the server may be silent, or only drip
    redirects: int = 10


class Headers(Mapping[str, str]):
    """Case-insensitive. `pairs` keeps every line, in order and as spelled."""

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self.pairs = tuple(pairs)
        self._first = {name.lower(): value for name, value in reversed(self.pairs)}

    def __getitem__(self, name: str) -> str:
        return self._first[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return reversed(self._first)

    def __len__(self) -> int:
        return len(self._first)

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.pairs if key.lower() == name.lower()]


@dataclass(frozen=True, slots=True)
class Hop:
    """A request that was answered with a redirect."""

    url: str
    status: int
    address: str


@dataclass(frozen=True, slots=True)
class ResponseHead:
    url: str  # the last one
    status: int
    headers: Headers
    address: str  # the IP address that answered
    redirects: tuple[Hop, ...]

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def passing(self) -> bool:
        """Whether the status is a fault that may be gone soon."""
        return self.status in (408, 425, 429) or (self.status >= 500 and self.status not in (501, 505))

    @property
    def content_type(self) -> str:
        """The whole header, with any charset."""
        return self.headers.get("content-type", "")

    @property
    def length(self) -> int | None:
        """The announced size on the wire."""
        value = self.headers.get("content-length", "")
        return int(value) if value.isascii() and value.isdigit() else None

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait."""
        value = self.headers.get("retry-after", "").strip()
        if value.isascii() and value.isdigit():
            return float(value[:12])
        try:
            moment = parsedate_to_datetime(value)
        except (ValueError, OverflowError):
            return None
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())


@dataclass(frozen=True, slots=True)
class Response(ResponseHead):
    body: bytes


@dataclass(frozen=True, slots=True)
class Download(ResponseHead):
    """An answer whose body is still on the wire."""

    _wire: Iterator[bytes]
    _max_bytes: int

    def chunks(self) -> Iterator[bytes]:
        """Everything up to the size limit is given before `too_large` is raised. Call it once."""
        room = self._max_bytes
        for chunk in _decoded(self._wire, self.headers.get("content-encoding", "")):
            if len(chunk) > room:
                yield chunk[:room]
                raise FetchError(FetchReason.TOO_LARGE)
            room -= len(chunk)
            yield chunk

    def read(self) -> Response:
        return Response(
            self.url, self.status, self.headers, self.address, self.redirects, b"".join(self.chunks())
        )


def _decoded(wire: Iterator[bytes], encodings: str) -> Iterator[bytes]:
    names = [name.strip() for name in encodings.lower().split(",")]
    # Misconfigured servers put charsets and the like here; browsers ignore those too.
    names = [name for name in names if name in ("gzip", "x-gzip", "deflate", "br", "zstd", "compress")]
    if not names:
        return wire
    if names[0] in ("br", "zstd", "compress") or len(names) > 1:
        raise FetchError(FetchReason.BAD_ENCODING)
    return _inflated(wire)


def _inflated(wire: Iterator[bytes]) -> Iterator[bytes]:
    inflater = None
    try:
        for chunk in wire:
            if not chunk:
                continue
            if inflater is None:
                # Servers mean two things by "deflate": with zlib's header, and bare.
                has_header = chunk[0] == 0x1F or chunk[0] & 0x8F == 8
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)
            elif inflater.eof:
                return
            while piece := inflater.decompress(chunk, INFLATE_STEP):
                yield piece
                chunk = inflater.unconsumed_tail
    except zlib.error:
        raise FetchError(FetchReason.BAD_ENCODING) from None
