"""The people behind the practice sites: what each does with a notice, and what they write back."""

from dataclasses import dataclass
from datetime import timedelta
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid
from enum import StrEnum

from django.utils import timezone

from protection.devtools.demo.practice_site import PracticeSite

REPOST_AFTER = timedelta(days=3)


class Conduct(StrEnum):
    REMOVES = "removes"
    REFUSES = "refuses"
    BOUNCES = "bounces"
    IGNORES = "ignores"
    REPOSTS = "reposts"


_REMOVED = {
    "en": "Thank you for your report. We have removed the content.",
    "ja": "ご連絡ありがとうございます。ご指摘の投稿は削除いたしました。",
}
_REFUSED = {
    "en": "We have reviewed your report. The content does not violate our terms, so we will not remove it.",
    "ja": "ご依頼の内容を確認しましたが、利用規約に違反しないため、削除には応じられません。",
}


def _answer_to(notice: EmailMessage, sender: str, subject: str) -> EmailMessage:
    answer = EmailMessage(policy.SMTP)
    answer["From"], answer["To"], answer["Subject"] = sender, notice["Reply-To"] or notice["From"], subject
    answer["Date"] = format_datetime(timezone.localtime())
    answer["Message-ID"] = make_msgid(domain=sender.partition("@")[2])
    return answer


def _reply(notice: EmailMessage, site: PracticeSite, words: dict[str, str]) -> EmailMessage:
    reply = _answer_to(notice, site.email, f"Re: {notice['Subject']}")
    reply["In-Reply-To"] = reply["References"] = notice["Message-ID"]
    reply.set_content(f"{words[site.language]}\n\n{site.host}\n")
    return reply


def _bounce(notice: EmailMessage, site: PracticeSite) -> EmailMessage:
    """A delivery status notification, as RFC 3464 has it."""
    report = _answer_to(notice, f"MAILER-DAEMON@{site.host}", "Undelivered Mail Returned to Sender")
    report["Auto-Submitted"] = "auto-replied"
    report["MIME-Version"] = "1.0"
    report["Content-Type"] = "multipart/report; report-type=delivery-status"
    words, status, of_server, of_recipient, original = (EmailMessage(policy.SMTP) for _ in range(5))
    words.set_content(f"Your message could not be delivered.\n\n<{site.email}>: 550 5.1.1 User unknown\n")
    of_server["Reporting-MTA"] = f"dns; {site.host}"
    of_recipient["Final-Recipient"] = f"rfc822; {site.email}"
    of_recipient["Action"] = "failed"
    of_recipient["Status"] = "5.1.1"
    of_recipient["Diagnostic-Code"] = "smtp; 550 5.1.1 User unknown"
    status["Content-Type"] = "message/delivery-status"
    status.set_payload([of_server, of_recipient])
    original.set_content(notice)
    report.set_payload([words, status, original])
    return report


@dataclass(frozen=True)
class Operator:
    site: PracticeSite
    conduct: Conduct

    def handle(self, notice: EmailMessage) -> EmailMessage | None:
        """Acts on the posts that the mail names, and gives the answer if there is one."""
        if self.conduct is Conduct.BOUNCES:
            return _bounce(notice, self.site)
        body = notice.get_body(("plain",))
        posts = self.site.posts_in(body.get_content() if body else "")
        if self.conduct is Conduct.IGNORES or not posts:
            return None
        if self.conduct is Conduct.REFUSES:
            return _reply(notice, self.site, _REFUSED)
        for number in posts:
            # Only once, so that a second notice ends the matter.
            comes_back = self.conduct is Conduct.REPOSTS and number not in self.site.returns
            self.site.take_down(number, until=timezone.now() + REPOST_AFTER if comes_back else None)
        return _reply(notice, self.site, _REMOVED)


Operators = dict[Conduct, Operator]


def open_sites(kind: str, language: str) -> Operators:
    """A running site for each conduct, named like `blog-removes.localhost`."""
    opened = {
        conduct: Operator(PracticeSite([], name=f"{kind}-{conduct}", language=language), conduct)
        for conduct in Conduct
    }
    for operator in opened.values():
        operator.site.start()
    return opened
