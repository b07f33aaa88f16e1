"""Why the mail server did not take a notice, and what to do about it.

An event keeps the cause and the server's reply, not a sentence, so that each reader gets their own language.
"""

import re
import smtplib
import ssl
from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

MAX_REPLY_CHARACTERS = 500
# What a server answers when it wants a sign-in, or does not accept the one it got (RFC 4954).
_SIGN_IN_CODES = (530, 534, 535, 538)


class MailCause(models.TextChoices):
    RECIPIENT = "recipient", gettext_lazy("The mail server refused the recipient’s address.")
    SENDER = "sender", gettext_lazy("The mail server refused the address that we send from.")
    MESSAGE = "message", gettext_lazy("The mail server refused the message.")
    BUSY = "busy", gettext_lazy("The mail server cannot take it at the moment.")
    SIGN_IN = "sign_in", gettext_lazy("Signing in to the mail server failed.")
    ENCRYPTION = "encryption", gettext_lazy("No secure connection to the mail server could be made.")
    UNREACHABLE = "unreachable", gettext_lazy("The mail server could not be reached.")


@dataclass(frozen=True)
class MailFault:
    cause: MailCause
    # The server's own words, if it said any.
    reply: str = ""

    def dump(self) -> str:
        return f"{self.cause.value}\n{self.reply}"

    def advice(self, *, to_admin: bool) -> str:
        if self.cause == MailCause.RECIPIENT:
            return _("Check the recipient’s address. If it is wrong, correct it and draft the notice again.")
        if self.cause == MailCause.MESSAGE:
            return _("Download the notice and send it yourself, or use the recipient’s web form.")
        if self.cause == MailCause.BUSY:
            return _("Send it again later.")
        if to_admin:
            return _("Check the mail server and this installation’s mail settings, then send it again.")
        return _("Ask an admin to check the mail settings. Meanwhile you can send the notice yourself.")


def _answered(cause: MailCause, code: int, words: bytes | str) -> MailFault:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    text = "".join(c for c in " ".join(text.split()) if c.isprintable())
    if code in _SIGN_IN_CODES:
        cause = MailCause.SIGN_IN
    elif code // 100 == 4:
        cause = MailCause.BUSY
    # smtplib gives -1 for an answer that has no code.
    return MailFault(cause, (f"{code} {text}" if code > 0 else text).strip()[:MAX_REPLY_CHARACTERS])


def _unanswered(words: str) -> MailFault:
    """Only the words of smtplib's errors tell a missing extension from a missing server."""
    if re.search("SSL|STARTTLS", words):
        return MailFault(MailCause.ENCRYPTION)
    return MailFault(MailCause.SIGN_IN if re.search("AUTH|authentication", words) else MailCause.UNREACHABLE)


def of(error: OSError) -> MailFault:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return _answered(MailCause.RECIPIENT, *next(iter(error.recipients.values()), (-1, b"")))
    if isinstance(error, smtplib.SMTPResponseException):
        causes: dict[type, MailCause] = {
            smtplib.SMTPSenderRefused: MailCause.SENDER,
            smtplib.SMTPDataError: MailCause.MESSAGE,
            smtplib.SMTPAuthenticationError: MailCause.SIGN_IN,
        }
        return _answered(causes.get(type(error), MailCause.UNREACHABLE), error.smtp_code, error.smtp_error)
    return MailFault(MailCause.ENCRYPTION) if isinstance(error, ssl.SSLError) else _unanswered(str(error))


# Earlier releases stored the error as Python prints it, cut off at 500 characters.
_PRINTED = re.compile(
    r"""(?P<recipient>\{.*?:\s)? \( (?P<code>-?\d{1,3}),\s
    b?(?P<quote>['"]) (?P<words>(?:\\.|(?!(?P=quote))[^\\])*) (?P<sender>(?P=quote),)?""",
    re.VERBOSE,
)


def read(note: str) -> MailFault:
    """From the note of an event of the kind `mail_failed`."""
    cause, _newline, reply = note.partition("\n")
    if cause in MailCause.values:
        return MailFault(MailCause(cause), reply)
    if (printed := _PRINTED.match(note)) is None:
        return _unanswered(note)
    words = printed["words"].encode().decode("unicode_escape", "ignore").encode("latin-1", "ignore")
    refused = MailCause.SENDER if printed["sender"] else MailCause.MESSAGE
    return _answered(MailCause.RECIPIENT if printed["recipient"] else refused, int(printed["code"]), words)
