from takedowns.models.evidence import Capture, Pack, PackBasis
from takedowns.models.findings import Check, Finding, Import, ImportPart, Reason, State
from takedowns.models.holders import Holder
from takedowns.models.inbox import (
    AnswerState,
    Mail,
    MailAnswer,
    Mailbox,
    MailboxCopy,
    MailKind,
    MailTrace,
    Ticket,
)
from takedowns.models.notices import (
    UNSENT,
    Ask,
    Drafting,
    Event,
    EventKind,
    KeptAnswers,
    Notice,
    NoticeFinding,
    NoticeState,
    Step,
    Suspension,
)
from takedowns.models.outcomes import KeptReport, TrackRecord
from takedowns.models.policy import Policy, Wording
from takedowns.models.recipients import Lookup, Recipient, RecipientKind
from takedowns.models.sites import Contact, ContactSource, HolderHost, SiteProfile
from takedowns.models.suggested_media import SuggestedMedia

__all__ = [
    "UNSENT",
    "AnswerState",
    "Ask",
    "Capture",
    "Check",
    "Contact",
    "ContactSource",
    "Drafting",
    "Event",
    "EventKind",
    "Finding",
    "Holder",
    "HolderHost",
    "Import",
    "ImportPart",
    "KeptAnswers",
    "KeptReport",
    "Lookup",
    "Mail",
    "MailAnswer",
    "MailKind",
    "MailTrace",
    "Mailbox",
    "MailboxCopy",
    "Notice",
    "NoticeFinding",
    "NoticeState",
    "Pack",
    "PackBasis",
    "Policy",
    "Reason",
    "Recipient",
    "RecipientKind",
    "SiteProfile",
    "State",
    "Step",
    "SuggestedMedia",
    "Suspension",
    "Ticket",
    "TrackRecord",
    "Wording",
]
