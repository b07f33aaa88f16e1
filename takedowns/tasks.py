"""Importing these registers their jobs and streams."""

from takedowns import lookups, outcomes, timestamps
from takedowns.checks import recheck
from takedowns.notices import bulk, ladder, mailing

__all__ = ["bulk", "ladder", "lookups", "mailing", "outcomes", "recheck", "timestamps"]
