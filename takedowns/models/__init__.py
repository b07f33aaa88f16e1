from takedowns.models.evidence import Capture, Pack, PackBasis
from takedowns.models.findings import Check, Finding, Import, ImportPart, Reason, State
from takedowns.models.notices import (
    UNSENT,
    Drafting,
    Event,
    EventKind,
    Notice,
    NoticeFinding,
    NoticeState,
    Step,
    Suspension,
)
from takedowns.models.outcomes import KeptReport, TrackRecord
from takedowns.models.policy import Policy, Wording
from takedowns.models.recipients import Lookup, Recipient, RecipientKind

__all__ = [
    "UNSENT",
    "Capture",
    "Check",
    "Drafting",
    "Event",
    "EventKind",
    "Finding",
    "Import",
    "ImportPart",
    "KeptReport",
    "Lookup",
    "Notice",
    "NoticeFinding",
    "NoticeState",
    "Pack",
    "PackBasis",
    "Policy",
    "Reason",
    "Recipient",
    "RecipientKind",
    "State",
    "Step",
    "Suspension",
    "TrackRecord",
    "Wording",
]
