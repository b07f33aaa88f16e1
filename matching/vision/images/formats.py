"""Tells a file's format from its first bytes. Names and Content-Types lie."""

import re
from dataclasses import dataclass
from enum import Enum, auto

# Enough to see three MPEG-TS packets, or a web page's first tag after a comment.
HEAD_BYTES = 1024


class FormatKind(Enum):
    IMAGE = auto()
    VIDEO = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Format:
    name: str
    kind: FormatKind
    # Pillow's plug-in for an image, FFmpeg's demuxer for a video. Nothing else is ever tried.
    reader: str = ""


_TEXT = rb"(\xef\xbb\xbf)?\s*"
_SIGNATURES = [
    (re.compile(pattern, re.DOTALL), Format(name, kind, reader))
    for pattern, name, kind, reader in [
        (rb"\xff\xd8\xff", "JPEG", FormatKind.IMAGE, "JPEG"),
        (rb"\x89PNG\r\n\x1a\n", "PNG", FormatKind.IMAGE, "PNG"),
        (rb"GIF8[79]a", "GIF", FormatKind.IMAGE, "GIF"),
        (rb"RIFF....WEBP", "WebP", FormatKind.IMAGE, "WEBP"),
        (rb"BM....\0\0\0\0", "BMP", FormatKind.IMAGE, "BMP"),
        (rb"II[*+]\0|MM\0[*+]", "TIFF", FormatKind.IMAGE, "TIFF"),
        (rb"....ftyp(avi[fs]|m[is]f1(....){1,8}?avi[fs])", "AVIF", FormatKind.IMAGE, "AVIF"),
        (rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)", "HEIC", FormatKind.IMAGE, "HEIF"),
        (rb"....ftypcrx ", "Canon RAW", FormatKind.OTHER, ""),
        (rb"....ftypqt  ", "MOV", FormatKind.VIDEO, "mov"),
        (rb"....(ftyp|styp|moov|mdat|wide|free|skip)", "MP4", FormatKind.VIDEO, "mov"),
        (rb"\x1a\x45\xdf\xa3.{0,48}webm", "WebM", FormatKind.VIDEO, "matroska"),
        (rb"\x1a\x45\xdf\xa3", "MKV", FormatKind.VIDEO, "matroska"),
        (rb"(G.{187}){2}G|(....G.{187}){3}", "MPEG-TS", FormatKind.VIDEO, "mpegts"),
        (rb"\0\0\x01\xba", "MPEG", FormatKind.VIDEO, "mpeg"),
        (rb"RIFF....AVI ", "AVI", FormatKind.VIDEO, "avi"),
        (rb"FLV\x01", "FLV", FormatKind.VIDEO, "flv"),
        (rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11", "WMV", FormatKind.VIDEO, "asf"),
        (rb"OggS", "Ogg", FormatKind.VIDEO, "ogg"),
        (rb"%PDF-", "PDF", FormatKind.OTHER, ""),
        (rb"%!PS|\xc5\xd0\xd3\xc6", "PostScript", FormatKind.OTHER, ""),
        (rb"PK\x03\x04", "ZIP", FormatKind.OTHER, ""),
        (rb"8BPS", "Photoshop", FormatKind.OTHER, ""),
        (rb"\xff\x0a|\0\0\0\x0cJXL ", "JPEG XL", FormatKind.OTHER, ""),
        (rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "JPEG 2000", FormatKind.OTHER, ""),
        (rb"\0\0\x01\0[^\0]\0", "ICO", FormatKind.OTHER, ""),
        (rb"ID3|\xff[\xfb\xf3\xf2]", "MP3", FormatKind.OTHER, ""),
        (rb"RIFF....WAVE", "WAV", FormatKind.OTHER, ""),
        (_TEXT + rb"#EXTM3U", "HLS playlist", FormatKind.OTHER, ""),
        (_TEXT + rb"(?i:<!doctype html|<html)", "HTML", FormatKind.OTHER, ""),
        (_TEXT + rb"(<[?!].*)?<svg", "SVG", FormatKind.OTHER, ""),
        (_TEXT + rb"(<[?!].*)?<MPD", "DASH playlist", FormatKind.OTHER, ""),
    ]
]


def sniff(head: bytes) -> Format | None:
    head = head[:HEAD_BYTES]
    return next((found for signature, found in _SIGNATURES if signature.match(head)), None)
