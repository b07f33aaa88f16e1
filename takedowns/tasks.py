"""Importing these registers their jobs and streams."""

from takedowns.contacts import search
from takedowns.evidence import clearing, timestamps
from takedowns.findings import rechecking
from takedowns.findings.in_steps import closed_sites, opening, rescheduling, second_looks
from takedowns.inbox import answering, consequences, imap, retention
from takedowns.ledgers import follow_ups, importing
from takedowns.notices import addressing, bulk_drafting, escalation, mailing
from takedowns.reports import outcomes
from takedowns.reports.monthly import freezing
from takedowns.sites import lookups

__all__ = [
    "addressing",
    "answering",
    "bulk_drafting",
    "clearing",
    "closed_sites",
    "consequences",
    "escalation",
    "follow_ups",
    "freezing",
    "imap",
    "importing",
    "lookups",
    "mailing",
    "opening",
    "outcomes",
    "rechecking",
    "rescheduling",
    "retention",
    "search",
    "second_looks",
    "timestamps",
]
