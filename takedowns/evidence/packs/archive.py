"""The ZIP file. In format 1, `manifest.sha256` lists every other file, and `manifest.sig` signs it."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from cases.access import changed
from cases.threats import record
from protection.staff.models import Staff
from protection.vault import signing
from protection.web.downloads import Attachment
from takedowns import access
from takedowns.evidence import threat_screenshots
from takedowns.evidence.packs import contents, permission, summary
from takedowns.evidence.packs.contents import Exhibit
from takedowns.evidence.packs.verification import COMMANDS, KEY, MANIFEST, SIGNATURE
from takedowns.models import Finding, Pack

FORMAT_VERSION = 1


def _json(value: Any) -> bytes:
    return json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2).encode()


def _files(pack: Pack, exhibits: Sequence[Exhibit], part: str) -> Iterator[tuple[str, bytes]]:
    yield "summary.pdf", summary.render(pack, exhibits, part)
    yield "verify.txt", "\n".join([*COMMANDS, ""]).encode()
    yield KEY, signing.public_key_pem().encode()
    yield "custody.json", _json(contents.custody(pack))
    left_out = []
    for name, data in (file for exhibit in exhibits for file in contents.files(pack, exhibit)):
        if data is None:
            left_out.append(name)
        else:
            yield name, data
    findings = [
        {"number": each.number, "id": each.finding.pk}
        | {name: getattr(each.finding, name) for name in ("page_url", "media_url", "state", "last_seen_at")}
        for each in exhibits
        if each.finding
    ]
    about = {"version": FORMAT_VERSION, "pack": pack.pk, "part": part, "made_at": timezone.now()}
    about |= {"receiver": pack.receiver, "basis": pack.basis, "with_imagery": pack.with_imagery}
    if threat := contents.threat(pack):
        screenshots = [each.folder(each.captures[0]) for each in exhibits if each.finding is None]
        about["threat"] = record.as_data(threat) | {"screenshots": screenshots}
    yield "pack.json", _json(about | {"findings": findings, "left_out": left_out})


def build(pack: Pack, part: int = 1, *, actor: Staff) -> Attachment:
    with transaction.atomic():
        pack = permission.require_valid(pack, actor)
    parts = contents.parts(pack)
    if not 1 <= part <= len(parts):
        raise Http404
    packed, lines = io.BytesIO(), []
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in _files(pack, parts[part - 1], f"{part} / {len(parts)}"):
            archive.writestr(name, data)
            lines.append(f"{hashlib.sha256(data).hexdigest()}  {name}\n")
        manifest = "".join(lines).encode()
        archive.writestr(MANIFEST, manifest)
        archive.writestr(SIGNATURE, signing.sign(manifest))
    with transaction.atomic():
        # Building takes a while, and a stop or a revocation in that time must still hold.
        pack = permission.require_valid(pack, actor)
        stopped = set(Finding.objects.filter(case=pack.case, stopped=True).values_list("pk", flat=True))
        shown = {exhibit.captures[0].pk for exhibit in parts[part - 1] if exhibit.finding is None}
        # A purged screenshot has no row left to be marked.
        standing = threat_screenshots.of(pack.case).filter(stopped=False, pk__in=shown)
        if standing.count() < len(shown) or any(
            exhibit.finding and exhibit.finding.pk in stopped for exhibit in parts[part - 1]
        ):
            raise access.stopped()
        changed(
            "pack.exported", pack.case, actor, pack, part=part, sha256=hashlib.sha256(manifest).hexdigest()
        )
    return Attachment(packed.getvalue(), f"evidence-{part}-of-{len(parts)}.zip", "application/zip")
