"""Reads one mail from standard input, and writes what is kept of it as JSON."""

import email
import json
import logging
import re
import resource
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from email.message import Message
from unicodedata import normalize

from takedowns.inbox.parsing import delivery, mime
from takedowns.inbox.parsing.parsed import ParsedMail
from takedowns.references import PATTERN

MAX_TEXT_CHARACTERS = 50_000
# Of each kind of thing that a mail can list without end.
MAX_LISTED = 100
_ID = re.compile(r"<[!-;=?-~]{3,250}>")
_RETURNED_ID = re.compile(r"message-?id\W{1,20}?(<[!-;=?-~]{3,250}>)", re.I)
_REFERENCE = re.compile(f"(?<![A-Z0-9]){PATTERN}(?![A-Z0-9])")
_DASHES = dict.fromkeys(map(ord, "‐‑‒–—−ー"), "-")
_AUTOMATIC_HEADERS = ("x-autoreply", "x-autorespond", "x-apple-action")


def _few(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))[:MAX_LISTED]


def _enclosed(message: Message) -> str:
    """The text of every mail inside it, and the headers by which one is known."""
    texts = []
    for part in message.walk():
        if part is not message:
            texts += [
                f"{name}: {mime.words(part[name])}" for name in ("Message-ID", "Subject") if name in part
            ]
        if not part.is_multipart() and (
            part.get_content_maintype() in ("text", "message") or mime.is_text(part)
        ):
            texts.append(mime.text_of(part))
    return "\n".join(texts)


def _is_automatic(message: Message) -> bool:
    """Help desks mark their agents' own answers `auto-generated`, so that value says nothing."""
    marks = f"{mime.words(message['auto-submitted'])} {mime.words(message['precedence'])}".lower()
    return bool(re.search("auto[-_]repl", marks)) or any(name in message for name in _AUTOMATIC_HEADERS)


def _attachments(message: Message) -> Iterable[str]:
    for part in mime.own_parts(message):
        is_shown = mime.is_text(part) and part.get_content_disposition() != "attachment"
        if not is_shown and not mime.is_status(part):
            yield mime.words(part.get_filename() or part.get_content_type())[:200]


def parse(raw: bytes) -> ParsedMail:
    message = email.message_from_bytes(raw)
    subject, text, enclosed = mime.words(message["subject"]), mime.body(message), _enclosed(message)
    name, sender = mime.mailbox(message, "from")
    report = delivery.report(message, subject, text)
    earlier = _ID.findall(str(message.get("references", "")))
    return ParsedMail(
        sender=sender,
        sender_name=name,
        reply_to=mime.mailbox(message, "reply-to")[1],
        subject=subject,
        text=text[:MAX_TEXT_CHARACTERS],
        attachments=_few(_attachments(message)),
        message_id=next(iter(_ID.findall(str(message.get("message-id", "")))), ""),
        answers=_few([*_ID.findall(str(message.get("in-reply-to", ""))), *reversed(earlier)]),
        returns=_few(_RETURNED_ID.findall(enclosed)),
        references=_few(
            _REFERENCE.findall(normalize("NFKC", f"{subject}\n{enclosed}").upper().translate(_DASHES))
        ),
        report=report,
        failed=_few(delivery.failed(message, text)) if report == "bounce" else [],
        automatic=_is_automatic(message),
        cut=len(text) > MAX_TEXT_CHARACTERS,
    )


def main(seconds: int, memory_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    # macOS refuses the limit, and a stricter one may be in force already.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    # The message of an error could quote the mail, so none is printed. No output means no result.
    logging.disable()
    with suppress(Exception):
        print(json.dumps(asdict(parse(sys.stdin.buffer.read()))))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
