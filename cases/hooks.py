"""How a case reaches the apps above it. A hook that changes data runs with the case locked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any, ClassVar, TypeAlias
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest

from cases.models import Case, ConsentKind, MinorStop
from protection.audit.chain import Actor
from protection.core.hooks import Hook
from protection.staff.models import Staff

# A few ids, or a query that gives many.
CaseIds: TypeAlias = "Sequence[UUID] | QuerySet[Case, Any]"


@dataclass(frozen=True)
class Figure:
    """A count or a date for the client's page: confirmed results only, and never a URL."""

    label: str
    value: int | str


@dataclass(frozen=True)
class Panel:
    """A panel on the case's Overview. `html` is rendered by a template; a lower `order` comes first."""

    order: int
    title: str
    html: str


@dataclass(frozen=True)
class NextStep:
    """What a case needs next. With no `url`, there is nothing for this person to do about it."""

    text: str
    button: str = ""
    url: str = ""
    pressing: bool = False


@dataclass(frozen=True)
class ToDo:
    # Counting may stop here, so that Today costs the same however much is waiting.
    COUNT_UP_TO: ClassVar[int] = 1000
    label: str
    count: int
    url: str
    urgent: bool = False


@dataclass(frozen=True)
class FindingCounts:
    up: int = 0
    # Confirmed by a second check.
    removed: int = 0


@dataclass(frozen=True)
class NoticesWaiting:
    """Sent notices of which something is still up, and the earliest deadline or follow-up."""

    count: int = 0
    due_on: date | None = None


class Loss(StrEnum):
    """The actions on a case that destroy evidence."""

    CONSENT_WITHDRAWN = "consent_withdrawn"
    HOLD_RELEASED = "hold_released"
    ERASURE = "erasure"


# An upload as an upright JPEG without metadata, or the code of its fault. Never in a transaction.
clean_photo: Hook[[bytes], bytes | str] = Hook()
# A URL as the crawler would write it, as a page and as a file.
url_forms: Hook[[str], set[str]] = Hook()

# Whether the case is searchable, or which of its photos are usable, may have changed.
search_changed: Hook[[Case], None] = Hook()
# Paused, closed or withdrawn, or a consent ended. The case itself says what must now be cancelled.
work_stopped: Hook[[Case], None] = Hook()
# Somebody withdrew this one consent, on a page that said what would follow.
consent_withdrawn: Hook[[Case, ConsentKind, Staff | Actor], None] = Hook()
# Resumed or reopened, or a consent was given.
work_resumed: Hook[[Case], None] = Hook()
terms_changed: Hook[[Case], None] = Hook()
# They are about to be deleted, with the consent that they rested on.
terms_ending: Hook[[Case], None] = Hook()
# No term may be kept any more. It comes also for an empty list, since a former term may still be quoted.
terms_withdrawn: Hook[[Case], None] = Hook()
# It was marked as urgent, or no longer is.
urgency_changed: Hook[[Case], None] = Hook()
# Whatever a legal hold kept from being deleted goes now.
hold_released: Hook[[Case], None] = Hook()
# The case row stays as a tombstone, so each app deletes its own rows. The key still opens them.
erasing: Hook[[Case], None] = Hook()
# The rows that may be too many for that, each table before those that it points to. They are deleted in steps
# after the key, so a table that is read across cases needs an `UnerasedManager`.
rows_to_erase: Hook[[Case], list[QuerySet[Any]]] = Hook()

# Files for the client's copy, by name.
export: Hook[[Case], dict[str, bytes]] = Hook()
# Whether any site is being searched at all, for anybody.
sites_searched: Hook[[], bool] = Hook()
summary: Hook[[Case], list[Figure]] = Hook()
panels: Hook[[HttpRequest, Case], Panel | None] = Hook()
# For the list of cases. A case with nothing to count is left out.
finding_counts: Hook[[CaseIds], dict[UUID, FindingCounts]] = Hook()
notices_waiting: Hook[[CaseIds], dict[UUID, NoticesWaiting]] = Hook()
# Asked only while the case is being worked on.
next_step: Hook[[Case, Staff], NextStep | None] = Hook()
to_do: Hook[[Staff], list[ToDo]] = Hook()

# URLs from the client, once staff have accepted the intake and nothing suggests a minor.
urls_added: Hook[[Case, list[str], Staff | Actor], None] = Hook()
# URLs that were passed on before, and that the client has reported again.
urls_repeated: Hook[[Case, list[str], Staff | Actor], None] = Hook()
# The pictures and hashes that wait for a second person: rows with a `case`, without this person's own.
unapproved_watch_lists: Hook[[Staff | None], QuerySet[Any]] = Hook()
# The case's first approval, which covers these rows of its watch list.
watch_list_approved: Hook[[Case, list[UUID], Staff], None] = Hook()
# How many captures an action would destroy, for its page to say so.
evidence_at_stake: Hook[[Case, Loss], int] = Hook()
# How many of the case's candidates and findings are held by other cases' stops.
stopped_from_elsewhere: Hook[[Case], int] = Hook()
minor_stopped: Hook[[MinorStop], None] = Hook()
minor_lifted: Hook[[MinorStop], None] = Hook()
