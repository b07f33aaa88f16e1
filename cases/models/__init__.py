from cases.models.case import Case, CaseState, Sensitivity
from cases.models.casework import Address, Draft, Message, Note, Reminder, Term, TermState
from cases.models.consent import Authority, Consent, ConsentKind, ConsentText
from cases.models.former import FormerRecord
from cases.models.long_actions import LongAction, LongActionKind, UnerasedManager
from cases.models.minors import MinorStop, StoppedUrl
from cases.models.neutral_mail import NeutralMail
from cases.models.photo import Concern, Photo, PhotoReason, PhotoState, PhotoView
from cases.models.policy import Policy
from cases.models.threats import Threat, ThreatStep, ThreatTick

__all__ = [
    "Address",
    "Authority",
    "Case",
    "CaseState",
    "Concern",
    "Consent",
    "ConsentKind",
    "ConsentText",
    "Draft",
    "FormerRecord",
    "LongAction",
    "LongActionKind",
    "Message",
    "MinorStop",
    "NeutralMail",
    "Note",
    "Photo",
    "PhotoReason",
    "PhotoState",
    "PhotoView",
    "Policy",
    "Reminder",
    "Sensitivity",
    "StoppedUrl",
    "Term",
    "TermState",
    "Threat",
    "ThreatStep",
    "ThreatTick",
    "UnerasedManager",
]
