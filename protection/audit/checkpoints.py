"""Signed statements of where the log stood.

The chain alone cannot show that its end was cut off, or that all of it was written anew. A checkpoint kept
where the database's owner cannot reach does. Format 1 is JSON; the signature covers the RFC 8785 form of
its other members.
"""

import base64
import json
from dataclasses import dataclass
from pathlib import Path

import rfc8785
from django.conf import settings
from django.utils import timezone

from protection.audit import chain
from protection.audit.models import GENESIS, Entry, Head
from protection.refusals import Refused
from protection.vault import master, signing

FORMAT = "protection-audit-checkpoint-1"
MAX_BYTES = 4096


@dataclass(frozen=True)
class Checkpoint:
    sequence: int
    hash: str
    at: str


def make() -> bytes:
    head = Head.objects.filter(pk=1).first() or Head()
    statement: dict[str, str | int] = {
        "format": FORMAT,
        "sequence": head.sequence,
        "hash": head.hash,
        "at": timezone.now().isoformat(timespec="seconds"),
        "public_key": signing.public_key_pem(),
    }
    signature = base64.b64encode(signing.sign(rfc8785.dumps(statement))).decode()
    return json.dumps(statement | {"signature": signature}, indent=2).encode()


def read(file: Path) -> Checkpoint:
    with file.open("rb") as source:
        saved = source.read(MAX_BYTES)
    try:
        statement = json.loads(saved)
        signature = base64.b64decode(statement.pop("signature"))
        signed = statement["format"] == FORMAT and signing.verify(rfc8785.dumps(statement), signature)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise Refused("not_a_checkpoint", f"{file} is not an audit checkpoint.") from None
    if not signed:
        raise Refused("bad_signature", f"{file} was changed, or was not signed by this installation.")
    return Checkpoint(statement["sequence"], statement["hash"], statement["at"])


def fault(checkpoint: Checkpoint) -> str | None:
    found = Entry.objects.filter(pk=checkpoint.sequence).values_list("hash", flat=True).first()
    if checkpoint.hash in (found, GENESIS):
        return None
    if found is None:
        return f"The log was cut short: on {checkpoint.at} it had {checkpoint.sequence} entries."
    return f"The log was rewritten: entry {checkpoint.sequence} is not what it was on {checkpoint.at}."


def own_file() -> Path:
    """The latest checkpoint, outside the database though on the same machine."""
    return settings.DATA_DIR / "audit-checkpoint.json"


def verify(files: list[Path]) -> chain.Verdict:
    """Checks the chain, these checkpoints and the installation's own, which moves on if all is well."""
    kept = [read(file) for file in [*files, *filter(Path.exists, [own_file()])]]
    newest = make()
    verdict = chain.verify()
    if first := verdict.fault or next(filter(None, map(fault, kept)), None):
        return chain.Verdict(verdict.entries, first)
    master.write_private(own_file(), newest.decode())
    return verdict
