"""Importing these registers their jobs and streams."""

from takedowns.evidence import timestamps
from takedowns.findings import rechecking
from takedowns.notices import bulk_drafting, escalation, mailing
from takedowns.reports import outcomes
from takedowns.sites import lookups

__all__ = ["bulk_drafting", "escalation", "lookups", "mailing", "outcomes", "rechecking", "timestamps"]
