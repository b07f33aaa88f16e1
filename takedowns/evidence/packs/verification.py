"""Checks a pack with nothing but the file itself."""

import hashlib
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.utils.translation import gettext as _

from protection.core.refusals import Refused
from protection.vault import signing

MANIFEST, SIGNATURE, KEY = "manifest.sha256", "manifest.sig", "public-key.pem"
# The same checks, for a reader who has only the usual tools.
COMMANDS = (
    f"sha256sum --check --quiet {MANIFEST}",
    f"openssl pkeyutl -verify -pubin -inkey {KEY} -rawin -in {MANIFEST} -sigfile {SIGNATURE}",
    f"openssl pkey -pubin -in {KEY} -outform DER | tail -c 32 | sha256sum | cut -c 1-32",
)
# Far more than the lines for the largest case.
MAX_MANIFEST_BYTES = 64 << 20


@dataclass(frozen=True)
class Verified:
    files: int
    key_id: str


def _fault(detail: str, name: str = "") -> Refused:
    return Refused("pack_not_whole", detail % {"name": repr(name)} if name else detail)


def _check(archive: zipfile.ZipFile) -> Verified:
    manifest, signature, key = (
        archive.open(name).read(MAX_MANIFEST_BYTES) for name in (MANIFEST, SIGNATURE, KEY)
    )
    if not signing.verify(manifest, signature, key.decode()):
        raise _fault(_("The signature does not match the manifest."))
    listed = {
        name: digest for digest, name in (line.split("  ", 1) for line in manifest.decode().splitlines())
    }
    present = [entry for entry in archive.infolist() if not entry.is_dir()]
    for entry in present:
        if entry.filename in (MANIFEST, SIGNATURE):
            continue
        if entry.filename not in listed:
            raise _fault(_("The file %(name)s was added."), entry.filename)
        with archive.open(entry) as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != listed[entry.filename]:  # type: ignore[arg-type]
                raise _fault(_("The file %(name)s was changed."), entry.filename)
    if absent := sorted(listed.keys() - {entry.filename for entry in present}):
        raise _fault(_("The file %(name)s is missing."), absent[0])
    return Verified(len(listed), signing.key_id(key.decode()))


def verify(file: Path | IO[bytes]) -> Verified:
    try:
        with zipfile.ZipFile(file) as archive:
            return _check(archive)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, RuntimeError, EOFError):
        raise _fault(_("This is not an evidence pack, or it is damaged.")) from None
