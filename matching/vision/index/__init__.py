"""The look-back index: crawled faces by day, searched exactly. See docs/look-back.md."""

from matching.vision.index.dayfiles import DayFiles
from matching.vision.index.interface import Day, FaceIndex, Hit, IndexUnusable

__all__ = ["Day", "DayFiles", "FaceIndex", "Hit", "IndexUnusable"]
