"""What staff do, in a line each, through the real domain functions."""

import io
import zipfile

from cases import minors
from matching.models import Candidate, Decision
from matching.review import decisions
from takedowns.evidence.packs import archive, permission
from takedowns.findings import actions
from tests.ledger import drain


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def decide(world, case, post, decision="remove"):
    decided = decisions.decide(world.candidate(case, post), Decision(decision), actor=world.caseworker)
    drain()
    return Candidate.objects.get(pk=decided.pk)


def finding_at(case, post, file=None):
    rows = [row for row in case.findings.all() if row.page_url.endswith(f"/{post}")]
    (found,) = [row for row in rows if row.media_url.endswith(f"/{file or post}.bin") or not row.media_url]
    return found


def add_unlisted(world, case, name, content):
    """A finding, checked once, for a post that no page of the site links to."""
    world.site.routes |= {f"/{name}": f'<p>A post</p><img src="/{name}.bin">', f"/{name}.bin": content}
    added = actions.add(
        case, world.site.url(f"/{name}"), world.site.url(f"/{name}.bin"), actor=world.caseworker
    )
    drain()
    return fresh(added)


def lift(world, stop):
    minors.lift(
        minors.propose_lift(stop, "The original is dated.", actor=world.caseworker), actor=world.supervisor
    )


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        return b"\n".join(map(packed.read, packed.namelist()))


def pack_of(world, case):
    pack = permission.request(case, "The police", "consent", "In person", True, actor=world.caseworker)
    return unzipped(
        archive.build(permission.approve(pack, actor=world.supervisor), actor=world.caseworker).data
    )
