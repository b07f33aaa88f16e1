"""What is understood of one row of a ledger."""

from dataclasses import dataclass, field

from django.db import models
from django.utils.translation import gettext_lazy as _

from cases.models import CaseState
from protection.core import links
from takedowns.findings.actions import NewLocation
from takedowns.ledgers.reading.words import LedgerResult
from takedowns.models import State

_RESULTS: dict[str, object] = {
    LedgerResult.UNSENT: _("Not yet requested"),
    LedgerResult.REQUESTED: _("Waiting for the recipient"),
    LedgerResult.UP: State.LIVE.label,
    LedgerResult.REFUSED: _("A refusal"),
    LedgerResult.GIVEN_UP: _("Nothing more can be tried"),
    LedgerResult.BACK: State.REAPPEARED.label,
    LedgerResult.PARTLY_REMOVED: State.PARTLY_REMOVED.label,
    LedgerResult.DELISTED: _("Gone from search results"),
    LedgerResult.REMOVED: State.REMOVED.label,
}


class LineUse(models.TextChoices):
    USED = "used", _("Imported")
    CLIENT_ONLY = "client_only", _("It has no address, so only the client and the notes are imported")
    HEADING = "heading", _("Taken for a title or a heading")
    NO_CLIENT = "no_client", _("It names no client, and does not continue the one above")
    WHICH_CLIENT = "which_client", _("Several clients have this name, and the row has no case number")
    BAD_ADDRESS = "bad_address", _("The address is broken, cut short or unclear")
    ERASED = "erased", _("This client was erased, and is not imported again")
    WITHDRAWN = "withdrawn", _("This client has withdrawn, so nothing is added to their case")


class LineRemark(models.TextChoices):
    BAD_ADDRESS = "bad_address", _("This address is broken, cut short or unclear, and is not used")
    OTHER_COLUMN = "other_column", _("This address is outside the address columns")
    UNREADABLE = "date_unreadable", _("This is not a date that can be read")
    AMBIGUOUS = "date_ambiguous", _("This date can be read in several ways. Choose the order of dates")
    FUTURE = "date_future", _("This date is in the future, and is not used")
    UNKNOWN_OUTCOME = "unknown_outcome", _("This outcome is not understood, and is kept as a note")
    NOT_REMOVED = "not_removed", _("It has a date of removal, but its outcome is not a removal")
    REMOVED_FIRST = "removed_first", _("It was removed before the request was sent")
    UNDATED_REMOVAL = "undated_removal", _("The removal has no date, so the client’s latest date is used")
    UNDATED_REQUEST = "undated_request", _("The request has no date, so the client’s earliest date is used")
    NOT_SENT = "not_sent", _("It has a recipient but no date sent, so it counts as not yet requested")
    UNDATED_CONSENT = "undated_consent", _("The consent has no date, so it counts from the import")
    UNKNOWN_STATUS = "unknown_status", _("It is not clear whether the case is closed, so it is paused")
    MINOR_IN_DOUBT = "minor_in_doubt", _("This is not a plain no, so the row counts as a possible minor")
    MINOR_ROW_ONLY = "minor_row_only", _("The mark of a possible minor stops this row, not those below it")
    AFTER_BLANK = "after_blank", _("It follows a blank row, and is taken for the client above")
    OTHER_SPELLING = "other_spelling", _("It has the case number of this client, and is taken for them")
    SHARED_NUMBER = "shared_number", _("This other client has the same case number. They are kept apart")
    SHARED_ADDRESS = "shared_address", _("This other client has the same address. Each case gets it")
    STILL_OPEN = (
        "still_open",
        _("The ledger says that this case has ended. Here it stays open until you end it"),
    )
    NAMESAKE = "namesake", _("This case has the same name, and is kept apart")


@dataclass(slots=True)
class LedgerLine:
    """Stored as a JSON list of these fields, so a new one goes last. Days are ISO dates."""

    row: str
    use: str = LineUse.USED
    # Its client's place among the ledger's clients.
    client: int | None = None
    name: str = ""
    number: str = ""
    # Pairs of page and file.
    addresses: list[list[str]] = field(default_factory=list)
    # Addresses that are not imported, but that marking the row must stop.
    doubtful: list[str] = field(default_factory=list)
    recipients: list[str] = field(default_factory=list)
    # A request whose day is not known has "".
    sent: list[str] = field(default_factory=list)
    result: str = ""
    removed_on: str = ""
    # A day, "yes" where it has none, or "no".
    consent: str = ""
    opened_on: str = ""
    status: str = ""
    closed_on: str = ""
    minor: bool = False
    note: str = ""
    # Pairs of a `LineRemark` and the text that it is about.
    remarks: list[list[str]] = field(default_factory=list)
    # What stood in a row that is not used in full.
    text: str = ""
    # An earlier import brought all of it.
    known: bool = False
    # Something stands where its address should, whatever has become of `use` since.
    is_damaged: bool = False

    def remark(self, kind: LineRemark, about: str = "") -> None:
        if (pair := [kind.value, links.quoted(about)]) not in self.remarks:
            self.remarks.append(pair)

    @property
    def locations(self) -> list[NewLocation]:
        return [NewLocation(page, file) for page, file in self.addresses]

    @property
    def urls_to_stop(self) -> set[str]:
        located = [*self.locations, *map(NewLocation, self.doubtful)]
        return {url for location in located for url in location.item_urls}

    @property
    def can_be_marked(self) -> bool:
        """A client's row with no address stands for all that client's."""
        return self.client is not None or bool(self.addresses or self.doubtful)

    @property
    def result_label(self) -> str:
        return str(_RESULTS.get(self.result, ""))

    @property
    def status_label(self) -> str:
        return str(CaseState(self.status).label) if self.status else ""

    @property
    def is_left_out(self) -> bool:
        return self.use not in (LineUse.USED, LineUse.HEADING)

    @property
    def why(self) -> str:
        return str(LineUse(self.use).label)

    @property
    def explained(self) -> list[dict[str, str]]:
        return [
            {"code": code, "detail": str(LineRemark(code).label), "text": text} for code, text in self.remarks
        ]
