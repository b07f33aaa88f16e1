from takedowns.models.evidence import Capture, Pack, PackBasis
from takedowns.models.findings import Check, Finding, Import, Reason, State
from takedowns.models.notices import UNSENT, Drafting, Event, EventKind, Hold, Item, Notice, NoticeState, Step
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
    "Hold",
    "Import",
    "Item",
    "KeptReport",
    "Lookup",
    "Notice",
    "NoticeState",
    "Pack",
    "PackBasis",
    "Policy",
    "Reason",
    "Recipient",
    "RecipientKind",
    "State",
    "Step",
    "TrackRecord",
    "Wording",
]
