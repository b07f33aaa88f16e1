"""Makes the files in `4079779/` with that release's own code. They are never made again with later code.

    mkdir RELEASE && git archive 4079779 | tar -x -C RELEASE
    python tests/released/make_fixture.py RELEASE

Everybody in them is drawn, and their keys protect nothing.
"""

import hashlib
import io
import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import django
import surroundings
from surroundings import ORIGIN

HERE = Path(__file__).resolve().parent
OUT = HERE / "4079779"
POST_SIZE = (320, 320)


class Office:
    """Its imports wait until Django is set up on the release."""

    def __init__(self, site):
        from protection.organisation.models import Organisation
        from tests.matching.scenery import World
        from tests.staff import make_staff

        Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")
        roles = ("caseworker", "supervisor", "reviewer", "auditor", "admin")
        self.staff = {role: make_staff(role, name=role) for role in roles}
        self.staff["second_supervisor"] = make_staff("supervisor", name="second_supervisor")
        self.actor, self.supervisor = self.staff["caseworker"], self.staff["supervisor"]
        self.site, self.world = site, World(site, self.actor, self.supervisor)
        self.rows = {}

    def post(self, name, content=None, **options):
        self.world.post(name, content, **options)

    def crawl(self):
        from matching.crawl import sources
        from matching.crawl.models import Source
        from tests.ledger import drain

        if source := Source.objects.filter(state="active").first():
            sources.scan_now(source, actor=self.supervisor)
        else:
            terms = sources.Terms(requests_per_second=1000)
            sources.add(f"{ORIGIN}/", "A test", actor=self.supervisor, terms=terms)
        drain(seconds=300)

    def decide(self, case, post, decision, name=None):
        from matching import decisions
        from matching.models import Decision
        from tests.ledger import drain

        candidate = self.rows[f"candidate.{name or post}"] = self.world.candidate(case, post)
        if decision:
            decisions.decide(candidate, Decision(decision), actor=self.actor)
        drain(seconds=300)

    def finding(self, case, post, name=None):
        found = next(row for row in case.findings.all() if row.page_url == f"{ORIGIN}/{post}")
        self.rows[f"finding.{name or post}"] = found
        return found


def fill(office):
    from protection.demo.people import portrait, scene
    from protection.engine import analyser

    from cases import authority, conversation, erasure, lifecycle, minors, notes
    from cases.models import Policy
    from matching import hash_exchange
    from matching.vision.copies import exchange
    from takedowns import findings, picking
    from takedowns.notices import drafts
    from tests.cases.builders import new_case, searching_case
    from tests.ledger import drain
    from tests.takedowns import builders

    actor, rows = office.actor, office.rows

    def client(name, person):
        photos = [portrait(person, 0, size=POST_SIZE)]
        rows[f"case.{name}"] = searching_case(actor, office.supervisor, photos, name=f"Client {name}")
        return rows[f"case.{name}"]

    def import_hash(case, picture):
        fingerprint = analyser().analyse_images([picture])[0].fingerprint
        hash_exchange.import_hashes(case, exchange.write_pdq([fingerprint]).encode(), actor=actor)

    def purging(on):
        Policy.objects.update_or_create(pk=1, defaults={"purge_minors": on})

    main, _sharing = client("main", 0), client("sharing", 2)
    hashed = client("hashed", 11)
    names = ("original", "sealed", "purged", "page-stopped", "not-client", "retracted", "open")
    pictures = {name: portrait(0, take, size=POST_SIZE) for take, name in enumerate(names, 3)}
    for name, picture in pictures.items():
        office.post(name, picture)
    office.post("sealed-twin", pictures["sealed"])
    office.post("picked", scene(1, size=POST_SIZE))
    office.post("unapproved-hash", scene(2, size=POST_SIZE))
    office.post("approved-hash", scene(3, size=POST_SIZE))
    office.crawl()
    for name in ("original", "sealed", "purged", "retracted"):
        office.decide(main, name, "remove")
    office.decide(main, "not-client", "not_client")
    office.decide(main, "page-stopped", None)
    office.decide(main, "open", None)

    for name in ("original", "sealed", "purged"):
        office.post(f"{name}-resized", builders.altered(pictures[name], side=260))
    office.crawl()
    for name in ("original", "sealed", "purged"):
        office.decide(main, f"{name}-resized", "remove")
    for name in ("original", "sealed", "purged"):
        office.finding(main, name), office.finding(main, f"{name}-resized")
    office.finding(main, "sealed-twin")

    for name in ("original", "sealed-resized"):
        rows[f"finding.sharing-{name}"] = findings.add(
            rows["case.sharing"], f"{ORIGIN}/{name}", f"{ORIGIN}/{name}.bin", actor=actor
        )
    import_hash(rows["case.sharing"], pictures["original"])
    import_hash(hashed, office.site.routes["/approved-hash.bin"])
    unapproved = rows["case.unapproved"] = new_case(actor, name="Client unapproved")
    import_hash(unapproved, office.site.routes["/unapproved-hash.bin"])
    page = rows["finding.picked"] = builders.checked(
        findings.add(unapproved, f"{ORIGIN}/picked", actor=actor)
    )
    picking.pick(page, [f"{ORIGIN}/picked.bin"], actor=actor)
    drain(seconds=300)
    office.decide(rows["case.sharing"], "original", None, name="sharing-original")
    office.decide(hashed, "approved-hash", None)
    office.decide(unapproved, "unapproved-hash", None)

    authority.sign(main, "Client main", actor=actor)
    notes.add(main, "A note 相談メモ", actor=actor)
    conversation.send(main, "A message", actor=actor)
    host = builders.recipient(actor, "Gallery", hosts=(surroundings.HOST,), email="abuse@gallery.test")
    for name, listed in (("approved", "original"), ("resized", "sealed-resized"), ("twin", "sealed-twin")):
        rows[f"notice.{name}"] = builders.drafted([rows[f"finding.{listed}"]], actor, recipient=host)
    for name in ("approved", "resized"):
        drafts.approve(rows[f"notice.{name}"], actor=actor)

    findings.retract(office.finding(main, "retracted"), actor=actor)
    purging(False)
    rows["stop.sealed"] = findings.stop_as_minor(office.finding(main, "sealed"), actor=actor)
    purging(True)
    office.decide(main, "purged", "minor")
    rows["stop.purged"] = main.minor_stops.last()
    rows["stop.page"] = minors.stop(main, [f"{ORIGIN}/page-stopped"], actor=actor)

    rows["case.withdrawn"] = lifecycle.withdraw(new_case(actor, name="Client withdrawn"), actor=actor)
    rows["case.erased"] = erasure.erase(new_case(actor, name="Client erased"), actor=actor)
    drain(seconds=300)


def contents(office):
    """What the release itself read back."""
    from django.utils import timezone

    from matching import pictures
    from protection.audit.models import Entry
    from protection.staff import tokens
    from takedowns import evidence

    def digest(data):
        return hashlib.sha256(data).hexdigest()

    def facts(kind, row):
        row.refresh_from_db()
        if kind == "case":
            name = None if row.is_erased else row.display_name
            return {"state": row.state, "name": name, "watched": row.watched.count()}
        if kind == "candidate":
            places = sorted(place.media_url for place in row.locations.all())
            picture = digest(pictures.picture(row)) if row.picture_file else None
            return {"state": row.state, "places": places, "picture": picture}
        if kind == "finding":
            kept = [digest(evidence.read(each, name)) for each in row.captures.all() for name in each.files]
            return {"urls": row.urls, "stopped": row.stopped, "evidence": kept}
        if kind == "notice":
            return {"state": row.state, "letter": row.frozen}
        return {"urls": row.urls, "purge": row.purge}

    token = tokens.issue(office.supervisor, actor=office.supervisor)
    last = Entry.objects.latest("sequence")
    return {
        "made_at": timezone.now().isoformat(),
        "token": token,
        "audit": {"sequence": last.sequence, "hash": last.hash},
        "rows": {
            name: {"id": str(row.pk), **facts(name.partition(".")[0], row)}
            for name, row in sorted(office.rows.items())
        },
    }


def pack(folder, served):
    files = {f"site{path}": body for path, body in served.items() if isinstance(body, bytes)}
    files |= {
        f"data/{file.relative_to(folder)}": file.read_bytes()
        for file in sorted(folder.rglob("*"))
        if file.is_file() and file.suffix != ".lock"
    }
    with tarfile.open(OUT / "installation.tar.xz", "w:xz") as archive:
        for name, body in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(body), 0o600
            archive.addfile(member, io.BytesIO(body))


def main(release, folder):
    cache = HERE.parents[1] / ".cache"
    os.chdir(release)
    sys.path.insert(0, str(release))
    os.environ.update(
        DJANGO_SETTINGS_MODULE="protection.settings",
        PROTECTION_DATA_DIR=str(folder),
        PROTECTION_CACHE_DIR=str(cache / "prepared"),
        PROTECTION_MODEL_DIR=str(cache / "models"),
        PROTECTION_ALLOWED_NETWORKS="127.0.0.0/8",
        PROTECTION_ANALYSERS="1",
    )
    django.setup()
    import surface
    from django.db import connection
    from protection.demo.people import DRAWN_CALIBRATION

    from matching.models import Search
    from protection import installation
    from protection.audit import checkpoints
    from protection.backup import making
    from protection.jobs import ledger
    from tests.sites import Site

    assert Path(installation.__file__).is_relative_to(release)
    installation.prepare()
    drawn = DRAWN_CALIBRATION.read_text()
    Search.objects.create(pk=1, calibration=drawn, model_id=json.loads(drawn)["model_id"])
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    with Site() as site:
        surroundings.route_to(site)
        office = Office(site)
        fill(office)
    ledger.schedule_repeating()
    (OUT / "contents.json").write_text(json.dumps(contents(office), indent=1, ensure_ascii=False) + "\n")
    (OUT / "checkpoint.json").write_bytes(checkpoints.make())
    (OUT / "surface.txt").write_text("\n".join(surface.names()) + "\n")
    making.make(OUT / "all.backup")
    connection.close()
    pack(folder, site.routes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
