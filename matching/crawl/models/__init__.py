"""The crawl tables. They hold no case data, and no sign of what matched a client."""

from matching.crawl.models.frontier import FrameLink, Host, Page, Shape, key_of
from matching.crawl.models.media import Barred, Media, Sighting
from matching.crawl.models.renders import RenderRequest
from matching.crawl.models.sources import ModelUse, Skill, Source

__all__ = [
    "Barred",
    "FrameLink",
    "Host",
    "Media",
    "ModelUse",
    "Page",
    "RenderRequest",
    "Shape",
    "Sighting",
    "Skill",
    "Source",
    "key_of",
]
