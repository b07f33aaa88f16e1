"""How the names of files end."""

import re

_MEDIA = "jpe?g|jfif|png|gif|webp|avif|hei[cf]|bmp|tiff?|mp4|m4v|mov|webm|mkv|avi|wmv|flv|m3u8|mpd"
ENDING = rf"\.(?:{_MEDIA}|s?html?|php|aspx?|jsp|cgi|pdf|zip|rar|7z)"
_FILE = re.compile(rf"{ENDING}$", re.I)
_MEDIA_FILE = re.compile(rf"https?://[^/]*+/[^?#]*\.(?:{_MEDIA})(?:$|[?#])", re.I)


def ends_as_a_file(text: str) -> bool:
    return _FILE.search(text[-8:]) is not None


def is_media(url: str) -> bool:
    """Whether its path ends like a picture's or a video's."""
    return _MEDIA_FILE.match(url) is not None
