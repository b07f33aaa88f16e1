"""What goes into a pack: the findings, captures and threat that existed when it was approved."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Any
from uuid import UUID

from django.db.models import Q

from cases.models import Threat
from matching.interface import stopped_hashes
from protection.audit.models import Entry
from protection.staff.models import Staff
from takedowns.evidence import captures
from takedowns.models import Capture, Finding, Pack

# A pack is built in memory while the browser waits, so a large one comes in parts that each stand alone.
PART_BYTES = 200 << 20
# A page can carry a picture inside its source. An icon is shorter than this.
_EMBEDDED = re.compile(rb"data:(?:image|video)\\?/[^\"'\s)]{2000}", re.I)


@dataclass(frozen=True)
class Exhibit:
    number: int
    # None for one screenshot of a threat. Those are numbered by themselves.
    finding: Finding | None
    captures: Sequence[Capture]

    def folder(self, capture: Capture) -> str:
        if self.finding is None:
            return f"threat/{self.number:04}"
        return f"findings/{self.number:04}/{self.captures.index(capture) + 1}"


def threat(pack: Pack) -> Threat | None:
    return Threat.objects.filter(case=pack.case, recorded_at__lte=pack.approved_at).first()


def parts(pack: Pack) -> list[list[Exhibit]]:
    by_finding: dict[UUID | None, list[Capture]] = defaultdict(list)
    stopped = stopped_hashes().digests
    for capture in pack.case.captures.filter(at__lte=pack.approved_at, stopped=False).defer("thumbnail"):
        if stopped.keys().isdisjoint(
            captures.imagery_digests(capture)
        ):  # a screenshot may serve many findings
            by_finding[capture.finding_id].append(capture)
    findings = pack.case.findings.standing().filter(created_at__lte=pack.approved_at).defer("memory")
    found: list[list[Exhibit]] = [[]]
    used = 0
    exhibits = [Exhibit(number, None, [capture]) for number, capture in enumerate(by_finding[None], 1)]
    exhibits += [Exhibit(number, each, by_finding[each.pk]) for number, each in enumerate(findings, 1)]
    for exhibit in exhibits:
        files = (file for capture in exhibit.captures for file in captures.contents(capture))
        size = sum(f["bytes"] for f in files if pack.with_imagery or not f["name"].endswith(captures.IMAGERY))
        if found[-1] and used + size > PART_BYTES:
            found.append([])
            used = 0
        found[-1].append(exhibit)
        used += size
    return found


def count_parts(pack: Pack) -> int:
    """None can be downloaded before approval, or after the permission has ended."""
    return len(parts(pack)) if pack.approved_at and not pack.is_expired else 0


def files(pack: Pack, exhibit: Exhibit) -> Iterator[tuple[str, bytes | None]]:
    """None stands for imagery that is left out. Its hash is in the record all the same."""
    for capture in exhibit.captures:
        folder = exhibit.folder(capture)
        yield f"{folder}/record.json", capture.record
        if capture.timestamp:
            yield f"{folder}/record.tsr", capture.timestamp
        for name in capture.files:
            data = captures.read(capture, name) if pack.with_imagery or name.endswith(captures.PAGE) else None
            yield (
                f"{folder}/{name}",
                None if data and not pack.with_imagery and _EMBEDDED.search(data) else data,
            )


def custody(pack: Pack) -> dict[str, Any]:
    """Entries of the audit log as they were hashed, so that each can be matched against the log."""
    about = Q(action__startswith="evidence.") | Q(action__startswith="pack.")
    rows = Entry.objects.filter(about, case_id=pack.case_id).order_by("sequence").values()
    entries = [{**row, "at": row["at"].astimezone(UTC).isoformat(timespec="microseconds")} for row in rows]
    actors = {entry["actor"] for entry in entries}
    staff = {str(pk): name for pk, name in Staff.objects.values_list("pk", "username") if str(pk) in actors}
    return {"staff": staff, "entries": entries}
