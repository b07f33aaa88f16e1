"""The numbers that recipients' help desks give to our notices. Only keyed hashes of them are stored."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from protection.vault import keys
from takedowns import references
from takedowns.models import Mail, Notice, Ticket
from takedowns.sites import hosts

MAX_IN_A_TEXT = 5
# Two help desks do not hit on the same number of this length.
UNIQUE_CHARACTERS = 8
_NUMBER = r"(?<![A-Z0-9])((?=[A-Z_-]{0,12}\d)[A-Z0-9][A-Z0-9_-]{2,38}[A-Z0-9])(?![A-Z0-9]|[.:/]\d)"
_LABEL = (
    r"(?:\b(?:TICKET|CASE|REQUEST|REPORT|REFERENCE|REF|INCIDENT|INQUIRY|COMPLAINT|TRACKING)\b\.?"
    r"(?: (?:NUMBER|NO|ID|CODE)\b\.?)?(?: IS)?|(?:受付|受理|問い?合わ?せ|管理|整理|照会|案件|対応|ケース"
    r"|通報|報告)(?:番号|ID|NO\.?)"
    r"|チケット(?:番号|ID)?|リクエスト(?:番号|ID)?)[\s:#№(\[「【】\]は、]{0,6}"
)
_LABELLED = re.compile(_LABEL + _NUMBER)
_IN_SUBJECT = re.compile(r"[#(\[【]\s?" + _NUMBER)
_NO_TICKET = re.compile(rf"(19|20)\d\d(-\d\d?-\d\d?)?|{references.PATTERN}")


def _plain(text: str) -> str:
    return re.sub(r"HTTPS?://\S+", " ", normalize("NFKC", text).upper())


def _numbers(found: Iterable[str]) -> list[str]:
    real = (each for each in found if sum(map(str.isdigit, each)) >= 3 and not _NO_TICKET.fullmatch(each))
    return list(dict.fromkeys(real))[:MAX_IN_A_TEXT]


def in_mail(subject: str, text: str) -> list[str]:
    labelled = _LABELLED.findall(_plain(f"{subject}\n{text}"))
    return _numbers([*_IN_SUBJECT.findall(_plain(subject)), *labelled])


def in_note(note: str) -> list[str]:
    """Staff who type one word have typed the number."""
    alone = re.fullmatch(r"\W*" + _NUMBER + r"\W*", _plain(note))
    return _numbers(alone.groups()) if alone else in_mail(note, "")


def _key(number: str) -> str:
    return keys.lookup_hash("ticket", number)


def _sender_key(sender: str) -> str:
    return keys.lookup_hash("ticket-sender", hosts.site_of(sender.rpartition("@")[2]))


def remember(notice: Notice, numbers: Iterable[str], mail: Mail | None = None, sender: str = "") -> None:
    sender_key = _sender_key(sender) if mail else ""
    rows = [Ticket(key=_key(each), sender_key=sender_key, notice=notice, mail=mail) for each in numbers]
    Ticket.objects.bulk_create(rows)


def notices_of(numbers: Iterable[str], sender: str) -> list[Notice]:
    """The latest first."""
    by_key, trusted = {_key(each): each for each in numbers}, ("", _sender_key(sender))
    rows = Ticket.objects.filter(key__in=by_key).order_by("-pk").values_list("key", "sender_key", "notice")
    ids = [pk for key, who, pk in rows if who in trusted or len(by_key[key]) >= UNIQUE_CHARACTERS]
    found = Notice.objects.in_bulk(ids)
    return [found[pk] for pk in dict.fromkeys(ids) if pk in found]
