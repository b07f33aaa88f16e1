from matching.models.candidates import Candidate, CandidateState, Decision, Kind, Location, LocationState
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
    "Kind",
    "Location",
    "LocationState",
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
