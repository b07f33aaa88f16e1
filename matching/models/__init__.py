from matching.models.candidates import Candidate, CandidateState, Decision, Location, LocationState, MatchKind
from matching.models.leads import Lead
from matching.models.review import ClientAnswer, ReviewPolicy, Shift
from matching.models.search import Enrolment, Reference, Search, Watched
from matching.models.stops import StoppedFile, StoppedRow
from matching.models.videos import PieceFrames, PieceMatch

__all__ = [
    "Candidate",
    "CandidateState",
    "ClientAnswer",
    "Decision",
    "Enrolment",
    "Lead",
    "Location",
    "LocationState",
    "MatchKind",
    "PieceFrames",
    "PieceMatch",
    "Reference",
    "ReviewPolicy",
    "Search",
    "Shift",
    "StoppedFile",
    "StoppedRow",
    "Watched",
]
