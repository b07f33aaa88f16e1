"""The crawl tables. They hold no case data, and no sign of what matched a client."""

from matching.crawl.models.frontier import FrameLink, Host, Page, Shape, key_of
from matching.crawl.models.media import Barred, Media, Sighting, VideoHashes
from matching.crawl.models.renders import RenderRequest
from matching.crawl.models.sources import ModelUse, Skill, Source
from matching.crawl.models.sweep import Arrears, Census, Lap, Sweep
from matching.crawl.models.texts import PageSweep, PageTexts, TextDemand

__all__ = [
    "Arrears",
    "Barred",
    "Census",
    "FrameLink",
    "Host",
    "Lap",
    "Media",
    "ModelUse",
    "Page",
    "PageSweep",
    "PageTexts",
    "RenderRequest",
    "Shape",
    "Sighting",
    "Skill",
    "Source",
    "Sweep",
    "TextDemand",
    "VideoHashes",
    "key_of",
]
