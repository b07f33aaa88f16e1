"""How a case reaches the apps above it. A hook that changes data runs with the case locked."""

from dataclasses import dataclass
from typing import ClassVar

from django.http import HttpRequest

from cases.models import Case, MinorStop
from protection.audit.chain import Actor
from protection.hooks import Hook
from protection.staff.models import Staff


@dataclass(frozen=True)
class Figure:
    """A count or a date for the client's page: confirmed results only, and never a URL."""

    label: str
    value: int | str


@dataclass(frozen=True)
class Panel:
    """A card on the case page. `html` is rendered by a template; a lower `order` comes first."""

    order: int
    title: str
    html: str


@dataclass(frozen=True)
class Step:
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


# An upload as an upright JPEG without metadata, or the code of its fault. Never in a transaction.
clean_photo: Hook[[bytes], bytes | str] = Hook()
# A URL as the crawler would write it, as a page and as a file.
url_forms: Hook[[str], set[str]] = Hook()

# Whether the case is searchable, or which of its photos are usable, may have changed.
search_changed: Hook[[Case], None] = Hook()
# Paused, closed or withdrawn, or a consent ended. The case itself says what must now be cancelled.
work_stopped: Hook[[Case], None] = Hook()
# Resumed or reopened, or a consent was given.
work_resumed: Hook[[Case], None] = Hook()
# Whatever a legal hold kept from being deleted goes now.
hold_released: Hook[[Case], None] = Hook()
# The case row stays as a tombstone, so each app deletes its own rows. The key still opens them.
erasing: Hook[[Case], None] = Hook()

# Files for the client's copy, by name.
export: Hook[[Case], dict[str, bytes]] = Hook()
summary: Hook[[Case], list[Figure]] = Hook()
panels: Hook[[HttpRequest, Case], Panel | None] = Hook()
# Asked only while the case is being worked on.
next_step: Hook[[Case, Staff], Step | None] = Hook()
to_do: Hook[[Staff], list[ToDo]] = Hook()

# URLs from the client, once staff have accepted the intake and nothing suggests a minor.
urls_added: Hook[[Case, list[str], Staff | Actor], None] = Hook()
minor_stopped: Hook[[MinorStop], None] = Hook()
minor_lifted: Hook[[MinorStop], None] = Hook()
