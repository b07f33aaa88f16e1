"""Tells a file's format from its first bytes. Names and Content-Types lie."""

import re
from dataclasses import dataclass
from enum import Enum, auto

# Enough to see three MPEG-TS packets, or a web page's first tag after a comment.
HEAD_BYTES = 1024


class Kind(Enum):
    IMAGE = auto()
    VIDEO = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Format:
    name: str
    kind: Kind
    # Pillow's plug-in for an image, FFmpeg's demuxer for a video. Nothing else is ever tried.
    reader: str = ""


_TEXT = rb"(\xef\xbb\xbf)?\s*"
_SIGNATURES = [
    (re.compile(pattern, re.DOTALL), Format(name, kind, reader))
    for pattern, name, kind, reader in [
        (rb"\xff\xd8\xff", "JPEG", Kind.IMAGE, "JPEG"),
        (rb"\x89PNG\r\n\x1a\n", "PNG", Kind.IMAGE, "PNG"),
        (rb"GIF8[79]a", "GIF", Kind.IMAGE, "GIF"),
        (rb"RIFF....WEBP", "WebP", Kind.IMAGE, "WEBP"),
        (rb"BM....\0\0\0\0", "BMP", Kind.IMAGE, "BMP"),
        (rb"II[*+]\0|MM\0[*+]", "TIFF", Kind.IMAGE, "TIFF"),
        (rb"....ftyp(avi[fs]|m[is]f1(....){1,8}?avi[fs])", "AVIF", Kind.IMAGE, "AVIF"),
        (rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)", "HEIC", Kind.IMAGE, "HEIF"),
        (rb"....ftypcrx ", "Canon RAW", Kind.OTHER, ""),
        (rb"....ftypqt  ", "MOV", Kind.VIDEO, "mov"),
        (rb"....(ftyp|styp|moov|mdat|wide|free|skip)", "MP4", Kind.VIDEO, "mov"),
        (rb"\x1a\x45\xdf\xa3.{0,48}webm", "WebM", Kind.VIDEO, "matroska"),
        (rb"\x1a\x45\xdf\xa3", "MKV", Kind.VIDEO, "matroska"),
        (rb"(G.{187}){2}G|(....G.{187}){3}", "MPEG-TS", Kind.VIDEO, "mpegts"),
        (rb"\0\0\x01\xba", "MPEG", Kind.VIDEO, "mpeg"),
        (rb"RIFF....AVI ", "AVI", Kind.VIDEO, "avi"),
        (rb"FLV\x01", "FLV", Kind.VIDEO, "flv"),
        (rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11", "WMV", Kind.VIDEO, "asf"),
        (rb"OggS", "Ogg", Kind.VIDEO, "ogg"),
        (rb"%PDF-", "PDF", Kind.OTHER, ""),
        (rb"%!PS|\xc5\xd0\xd3\xc6", "PostScript", Kind.OTHER, ""),
        (rb"PK\x03\x04", "ZIP", Kind.OTHER, ""),
        (rb"8BPS", "Photoshop", Kind.OTHER, ""),
        (rb"\xff\x0a|\0\0\0\x0cJXL ", "JPEG XL", Kind.OTHER, ""),
        (rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "JPEG 2000", Kind.OTHER, ""),
        (rb"\0\0\x01\0[^\0]\0", "ICO", Kind.OTHER, ""),
        (rb"ID3|\xff[\xfb\xf3\xf2]", "MP3", Kind.OTHER, ""),
        (rb"RIFF....WAVE", "WAV", Kind.OTHER, ""),
        (_TEXT + rb"#EXTM3U", "HLS playlist", Kind.OTHER, ""),
        (_TEXT + rb"(?i:<!doctype html|<html)", "HTML", Kind.OTHER, ""),
        (_TEXT + rb"(<[?!].*)?<svg", "SVG", Kind.OTHER, ""),
        (_TEXT + rb"(<[?!].*)?<MPD", "DASH playlist", Kind.OTHER, ""),
    ]
]


def sniff(head: bytes) -> Format | None:
    head = head[:HEAD_BYTES]
    return next((found for signature, found in _SIGNATURES if signature.match(head)), None)
