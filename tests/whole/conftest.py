"""An installation in use, with one of everything that an address can name."""

from dataclasses import dataclass

import pytest
from django.utils import timezone

from cases import minors
from cases.casework import conversation, details, notes
from cases.neutral_mail import subscription
from cases.threats import record
from matching.crawl.models import Source
from matching.crawl.sources import skill_versions
from matching.models import Decision
from matching.review import decisions
from protection.devtools.demo.drawn_people import portrait
from protection.organisation.models import Organisation
from protection.staff.models import Staff
from protection.staff.roles import Role
from takedowns.evidence import threat_screenshots
from takedowns.evidence.packs import permission
from takedowns.findings import imports
from takedowns.ledgers import uploads
from takedowns.models import Capture, Contact, HolderHost
from takedowns.sites import url_keys
from tests.cases.builders import verified_case
from tests.ledger import drain
from tests.matching.scenery import CLIENT, OTHER_CLIENT, STRANGER
from tests.staff import make_staff
from tests.takedowns.builders import drafted, listed, recipient, sent, suggest
from tests.takedowns.inbox.letters import reply, taken

# Markup, and a word too long for a phone.
AWKWARD = "<blink>相談者</blink>" + "W" * 60


@dataclass
class Office:
    # Holds every role.
    staff: Staff
    # For each collection in an address, such as "cases", some of its members in different states.
    members: dict[str, list]


@pytest.fixture
def office(world, settings):
    settings.ONLY_ORIGINS = [world.site.origin]
    Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")
    staff = make_staff(*Role, name="all-roles")
    case = world.client(name=AWKWARD, contact=AWKWARD)
    for name, take in (("confirmed", 3), ("open", 4), ("other", 5)):
        world.post(name, portrait(CLIENT, take))
    world.search()
    decisions.decide(world.candidate(case, "confirmed"), Decision.REMOVE, actor=staff)
    unapproved = verified_case(world.caseworker, [portrait(OTHER_CLIENT, 0)])
    drain()
    finding, host = case.findings.get(), recipient(staff)
    elsewhere = listed(case, f"https://board.test/{'x' * 200}", "https://board.test/2")
    finding.change(state="unknown", reason="site_silent")
    notices = [drafted([finding], staff), sent(drafted(elsewhere[:1], staff, recipient=host), staff)]
    board = url_keys.key_of_host("board.test")
    Contact.objects.create(
        host_id=board, kind="host", source="registry", name=AWKWARD, email="abuse@racks.test"
    )
    mails = [
        reply(f"{AWKWARD} Use our form: https://forms.test/{'z' * 200}", notices[1], subject=AWKWARD),
        reply(AWKWARD),
    ]
    notes.add(case, AWKWARD, actor=staff)
    conversation.send(case, AWKWARD, actor=staff)
    record.save(case, accounts=AWKWARD, demand=AWKWARD, deadline_at=timezone.now(), actor=staff)
    subscription.add(case, "box@client.test")
    source = Source.objects.get(state="active")
    ledger = f"Client,URL,{AWKWARD}\n{AWKWARD},https://board.test/4,{AWKWARD}\n,broken"
    members = {
        "cases": [case, unapproved],
        "photos": [case.photos.first()],
        "reminders": [notes.remind(case, AWKWARD, timezone.localdate(), actor=staff)],
        "stops": [minors.stop(case, ["https://board.test/stopped"], actor=staff)],
        "candidates": [world.candidate(case, "open"), world.candidate(case, "confirmed")],
        "sources": Source.objects.order_by("state"),
        "skills": [skill_versions.propose(source, "css", "img @src", world.site.url("/open"), actor=staff)],
        "findings": [finding],
        "look": [Capture.objects.first()],
        "screenshots": [threat_screenshots.attach(case, portrait(STRANGER, 0), actor=staff)],
        "notices": notices,
        "imports": [imports.preview(case, b"https://board.test/3\nnothing", actor=staff)],
        "ledgers": [uploads.preview(ledger.encode(), actor=staff)],
        "packs": [permission.request(case, "The police", "consent", "In person", actor=staff)],
        "recipients": [host],
        "pictures": [suggest(elsewhere[1], f"https://board.test/{'y' * 200}.jpg")],
        "sites": [HolderHost.objects.get(pk=board).site_id],
        "inbox": [taken(each) for each in mails],
        "staff": [world.caseworker],
    }
    details.edit(case, urgent=False, actor=staff)  # the grid leaves urgent cases out
    members |= {"review": members["candidates"], "minor-stops": members["stops"]}
    return Office(staff, {name: [getattr(row, "pk", row) for row in rows] for name, rows in members.items()})
