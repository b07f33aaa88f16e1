"""The newcomer's list: from pasted addresses to a confirmed removal. It is read from the real state."""

from dataclasses import dataclass
from uuid import UUID

from django.urls import reverse
from django.utils.translation import gettext as _

from cases.models import Case
from protection.staff.models import Staff
from takedowns.findings.own_media import ranking
from takedowns.models import EventKind, Finding, Mail, Notice, Reason, State
from takedowns.models.findings import VERIFIED_GONE, FindingQuerySet
from takedowns.sites import hosts, url_keys
from takedowns.sites.directory import Directory


@dataclass(frozen=True)
class TourStep:
    name: str
    title: str
    how: str
    done: bool
    url: str = ""


@dataclass(frozen=True)
class Tour:
    # The case that is ready for the addresses. Any other serves as well.
    case_id: UUID
    addresses: list[str]

    def _findings(self, staff: Staff) -> FindingQuerySet:
        sites = [url_keys.site_key(url) for url in self.addresses]
        return Finding.objects.visible_to(staff).standing().filter(site_key__in=sites)

    def _has_contact(self) -> bool:
        known = Directory()
        recipients = (known.for_host(hosts.host_of(url)) for url in self.addresses)
        return any(recipient and recipient.confirmed_by_id for recipient in recipients)

    def steps(self, staff: Staff) -> list[TourStep]:
        """Empty for somebody who has no case to do them in."""
        findings, cases = self._findings(staff), Case.objects.visible_to(staff).working()
        case = cases.filter(pk__in=findings.values("case")).first() or cases.filter(pk=self.case_id).first()
        if case is None:
            return []
        findings = findings.filter(case=case)
        notices = Notice.objects.filter(asks__holder__finding__in=findings)
        mails = Mail.objects.filter(notice__in=notices)
        is_checked = findings.exists() and not findings.filter(media_key="", reason=Reason.UNCHECKED).exists()

        def page(name: str) -> str:
            return reverse(f"takedowns:{name}", args=[case.pk])

        if findings.filter(state=State.REMOVED).exists():
            waiting = _("A post has gone. That counts as confirmed when a check a day later agrees.")
        else:
            waiting = _("No post has gone yet. The sites answer a few seconds after a notice is sent.")
        return [
            TourStep(
                "paste",
                _("Paste a client’s addresses"),
                _("%(client)s, an adult, found a picture on five sites. Each site’s name says how it reacts.")
                % {"client": case.display_name},
                findings.exists(),
                page("add"),
            ),
            TourStep(
                "pictures",
                _("Confirm pictures"),
                _("Each page has been opened for you. Confirm which of its pictures is the client’s."),
                is_checked and not ranking.undecided().filter(finding__in=findings).exists(),
                page("pictures"),
            ),
            TourStep(
                "contacts",
                _("Confirm contacts"),
                _("Each site’s address for removal requests has been read from its own pages."),
                self._has_contact(),
                page("contacts"),
            ),
            TourStep(
                "send",
                _("Draft, approve and send the notices"),
                _("The mail goes only to the practice sites. You can leave Google and Bing for later."),
                notices.filter(events__kind=EventKind.MAILED).exists(),
                page("approval"),
            ),
            TourStep(
                "replies",
                _("Read the replies"),
                _("They come within seconds, already sorted. Open each, and choose “Done, as sorted”."),
                mails.exclude(cleared_at=None).exists(),
                reverse("takedowns:inbox"),
            ),
            TourStep(
                "wait",
                _("See the removal confirmed"),
                waiting,
                findings.filter(VERIFIED_GONE).exists(),
                page("sites"),
            ),
        ]
