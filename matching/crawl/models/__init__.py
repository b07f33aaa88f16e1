"""The crawl tables. They hold no case data, and no sign of what matched a client."""

from .frontier import Embedding, Host, Page, Shape, key_of
from .media import Barred, Media, Sighting
from .sources import ModelUse, Skill, Source

__all__ = [
    "Barred",
    "Embedding",
    "Host",
    "Media",
    "ModelUse",
    "Page",
    "Shape",
    "Sighting",
    "Skill",
    "Source",
    "key_of",
]
