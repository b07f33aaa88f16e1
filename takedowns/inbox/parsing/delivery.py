"""Tells a mail server's report from what a person wrote, and a failure from a delay."""

import re
from contextlib import suppress
from email.message import Message

from flufl.bounce import all_failures

from takedowns.inbox.parsing import mime

ADDRESS = re.compile(r"(?<![\w.+=-])[\w.+=-]{1,64}+@[\w-]++(?:\.[\w-]++)+", re.ASCII)
# Nobody but a mail server writes from the first. People do answer from the second.
_DAEMON = re.compile(r"mail(er)?[-_. ]?daemon|mail deliver|delivery (sub)?system|^microsoftexchange", re.I)
_POSTMASTER = re.compile(r"po+st[-_. ]?master|system administrator|mail administrator|bounce", re.I)
_NO_REPLY = re.compile(r"no[-_.]?reply", re.I)
_REPLY = re.compile(r"\s*(re|fwd?|aw|返信|転送)\s*[:：]", re.I)
_FAILURE = re.compile(
    r"undeliver|non-?deliver|returned mail|failure notice|mail (system )?(error|failure|failed)"
    r"|deliver(y|ing)\W+(\w+\W+){0,3}(fail|problem|error|status)|delivery (notification|report)"
    r"|(not|n't|unable to|failed to) (be(en)? )?(deliver|send (your|the) (mail|message))|did not reach"
    r"|(user|recipient|host) unknown|unknown (user|recipient)|no such (user|mailbox|recipient)"
    r"|invalid (user|recipient|mailbox)|(mailbox|quota)\W+(\w+\W+){0,2}(full|exceeded|unavailable)"
    r"|over quota|(address|recipient) (rejected|not found)|\b55[0-4][ -]+#?5\.\d\.\d"
    r"|(配信|配送|送信|配達)(が|に|することが)?(でき(ません|なかった)|不能|失敗|エラー|されませんでした)"
    r"|メールエラー|エラーメール|宛先(が)?(不明|見つかり)|あて先(が|不明)|お届けできません"
    r"|unzustellbar|non remis|non recapitabile|no se puede entregar|не доставлено|退信",
    re.I,
)
# What follows "Undeliverable" is our own subject.
_DELAY_SUBJECT = re.compile(r"^(?!undeliver).*?(\bdelay|\bwarning\b|not yet been delivered|遅延|遅れ)", re.I)
_DELAY = re.compile(
    r"warning (message )?only|only a (temporary|warning)|(has|have) not yet been delivered|been delayed"
    r"|(will|shall) (be )?(continue|keep|retr(y|ied))|attempts will continue|still (being )?(retr|try)"
    r"|(do not|don't|no) need to re-?send|再送(信)?(を試み|します|されます|中|する必要はありません)|遅延して"
    r"|遅れて",
    re.I,
)
_FINAL = re.compile(
    r"permanent|giv(en|ing) up|not (be )?(retr|try|continue)|no (more|further) (attempt|retr)", re.I
)
_ACTION = re.compile(r"^action: *([a-z]+)", re.I | re.M)
# Where a report's own words end, and the mail that it returns begins.
_RETURNED = re.compile(
    r"^\W*+(?:(?:received|return-path|dkim-signature|message-id|from|mime-version):|original message"
    r"|unsent message"
    r"|(?:below this line|this) is a copy|message (?:headers|text) follow)",
    re.I | re.M,
)
# Amazon's mail service reports in JSON.
_EVENT = re.compile(r'"(?:notification|event)Type\\?" ?: ?\\?"(\w+)')
_EVENTS = {"Bounce": "bounce", "DeliveryDelay": "delayed", "Delivery": "acknowledgement"}
_OTHER_REPORTS = {"feedback-report": "other", "disposition-notification": "acknowledgement"}
_FAILED_ACTIONS = ("fail", "error", "expired")
# A report says what happened at its start.
READ_CHARACTERS = 10_000


def _detected(message: Message) -> tuple[frozenset[bytes], ...]:
    """The delayed and the failed addresses, by the formats of many servers."""
    with suppress(
        LookupError, ValueError, TypeError, AttributeError
    ):  # its detectors expect well-formed mail
        return tuple(map(frozenset, all_failures(message)))
    return frozenset(), frozenset()


def _status_blocks(message: Message) -> list[str]:
    parts = filter(mime.is_status, mime.own_parts(message))
    return [block for part in parts for block in mime.text_of(part).split("\n\n")]


def _by_actions(text: str) -> str:
    actions = [action.lower() for action in _ACTION.findall(text)]
    if any(action.startswith(_FAILED_ACTIONS) for action in actions):
        return "bounce"
    if "delayed" in actions:
        return "delayed"
    return "acknowledgement" if {"delivered", "relayed", "expanded", "deliverable"} & set(actions) else ""


def _own_words(text: str) -> str:
    return _RETURNED.split(text[:READ_CHARACTERS], maxsplit=1)[0]


def _is_report(message: Message, subject: str, words: str) -> bool:
    name, address = mime.mailbox(message, "from")
    sender = f"{address.partition('@')[0]} {name}"
    if _DAEMON.search(sender) or "x-failed-recipients" in message:
        return True
    if message.get_content_type() == "multipart/report":
        return True
    has_no_way_back = not address or mime.words(message.get("return-path")) in ("<>", "<MAILER-DAEMON>")
    if has_no_way_back or _POSTMASTER.search(sender):
        says_so = _FAILURE.search(f"{subject}\n{words}") or (
            _DELAY_SUBJECT.match(subject) and _DELAY.search(words)
        )
        return bool(says_so) or any(_detected(message))
    if _REPLY.match(subject):
        return False
    return bool(_FAILURE.search(subject) or (_NO_REPLY.search(sender) and any(_detected(message))))


def report(message: Message, subject: str, text: str) -> str:
    """The kind of report that it is, or nothing."""
    for part in mime.own_parts(message):
        if other := _OTHER_REPORTS.get(part.get_content_subtype()):
            return other
    if kind := _by_actions("\n".join(_status_blocks(message))):
        return kind
    if text.startswith("{") and (event := _EVENT.search(text)):
        return _EVENTS.get(event[1], "other")
    words = " ".join(_own_words(text).split())
    if not _is_report(message, subject, words):
        return ""
    if kind := _by_actions(_own_words(text)):
        return kind
    is_delay = _DELAY_SUBJECT.search(subject) or (_DELAY.search(words) and not _FINAL.search(words))
    return "delayed" if is_delay else "bounce"


def failed(message: Message, text: str) -> list[str]:
    """Never taken from the returned mail, which names its recipient whoever it was that failed."""
    blocks = [block for block in _status_blocks(message) if _by_actions(block) == "bounce"]
    lines = [line for block in blocks for line in block.splitlines() if "-recipient:" in line.lower()]
    named = " ".join([*lines, mime.words(message.get("x-failed-recipients"))])
    if not ADDRESS.search(named):
        named = b" ".join(_detected(message)[1]).decode(errors="replace") or _own_words(text)
    return [address.lower() for address in ADDRESS.findall(named)]
