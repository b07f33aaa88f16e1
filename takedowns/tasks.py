"""Importing these registers their jobs and streams."""

from takedowns.evidence import clearing, timestamps
from takedowns.findings import rechecking
from takedowns.findings.in_steps import closed_sites, opening, rescheduling
from takedowns.notices import bulk_drafting, escalation, mailing
from takedowns.reports import outcomes
from takedowns.sites import lookups

__all__ = [
    "bulk_drafting",
    "clearing",
    "closed_sites",
    "escalation",
    "lookups",
    "mailing",
    "opening",
    "outcomes",
    "rechecking",
    "rescheduling",
    "timestamps",
]
