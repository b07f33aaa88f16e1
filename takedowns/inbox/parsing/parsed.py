"""All that is kept of a mail. It is text only, and is stored as JSON."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ParsedMail:
    sender: str = ""
    sender_name: str = ""
    reply_to: str = ""
    subject: str = ""
    text: str = ""
    # The names of the files that came with it. Their content is dropped.
    attachments: list[str] = field(default_factory=list)
    message_id: str = ""
    # The Message-IDs of the mails that it answers, the nearest first, and of one that it returns.
    answers: list[str] = field(default_factory=list)
    returns: list[str] = field(default_factory=list)
    # Whatever has the shape of a notice's reference, anywhere in it, the subject's first.
    references: list[str] = field(default_factory=list)
    # For a mail server's report: `bounce`, `delayed`, `acknowledgement` or `other`.
    report: str = ""
    # The addresses that the report says could not be reached.
    failed: list[str] = field(default_factory=list)
    # Its headers say that a program answered, as during an absence.
    automatic: bool = False
    # It passed a limit, so some or all of its text is missing.
    cut: bool = False
