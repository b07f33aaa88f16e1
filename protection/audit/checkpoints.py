"""Signed statements of where the log stood.

The chain alone cannot show that its end was cut off, or that all of it was written anew. A checkpoint kept
where the database's owner cannot reach does. Format 1 is JSON; the signature covers the RFC 8785 form of
its other members.
"""

import base64
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import rfc8785
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from protection.audit import chain
from protection.audit.models import GENESIS, Entry, Head, Verification
from protection.core.refusals import Conflict, Refused
from protection.vault import master, signing

FORMAT = "protection-audit-checkpoint-1"
MAX_BYTES = 4096


@dataclass(frozen=True)
class Checkpoint:
    sequence: int
    hash: str
    at: str


class ChainBroken(Conflict):
    pass


def _signed_head() -> bytes:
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


def make() -> bytes:
    """Verifies first: a signature over a broken log would vouch for it."""
    signed, verdict = _examine()
    if verdict.cause:
        detail = _("The audit log is not whole, so no checkpoint was made. %(fault)s")
        raise ChainBroken("audit_not_whole", detail % {"fault": verdict.cause})
    return signed


def parse(saved: bytes, name: object) -> Checkpoint:
    try:
        statement = json.loads(saved)
        signature = base64.b64decode(statement.pop("signature"))
        signed = statement["format"] == FORMAT and signing.verify(rfc8785.dumps(statement), signature)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise Refused(
            "not_a_checkpoint", _("%(file)s is not an audit checkpoint.") % {"file": name}
        ) from None
    if not signed:
        detail = _("%(file)s was changed, or was not signed by this installation.")
        raise Refused("bad_signature", detail % {"file": name})
    return Checkpoint(statement["sequence"], statement["hash"], statement["at"])


def read(file: Path) -> Checkpoint:
    with file.open("rb") as source:
        return parse(source.read(MAX_BYTES), file)


def _disagreement(checkpoint: Checkpoint) -> chain.Fault | None:
    found = Entry.objects.filter(pk=checkpoint.sequence).values_list("hash", flat=True).first()
    if checkpoint.hash in (found, GENESIS):
        return None
    return chain.Fault("rewritten" if found else "cut_short", checkpoint.sequence, checkpoint.at)


def fault(checkpoint: Checkpoint) -> str | None:
    cause = _disagreement(checkpoint)
    return cause.verdict(0).fault if cause else None


def own_file() -> Path:
    """The latest checkpoint, outside the database though on the same machine."""
    return settings.DATA_DIR / "audit-checkpoint.json"


def _against_own() -> tuple[chain.Fault | None, Checkpoint | None]:
    witness = Verification.objects.values_list("witness", flat=True).first()
    own = [Checkpoint(**witness)] if witness else []
    try:
        own += map(read, filter(Path.exists, [own_file()]))
    except Refused:
        return chain.Fault("bad_checkpoint"), next(iter(own), None)
    return next(((cause, each) for each in own if (cause := _disagreement(each))), (None, None))


def _examine() -> tuple[bytes, chain.ChainVerdict]:
    """Gives the head as it was signed beforehand, and keeps the verdict for the portal."""
    signed, verdict = _signed_head(), chain.verify()
    disagreement, witness = _against_own()
    cause = verdict.cause or disagreement
    kept = {
        "at": timezone.now(),
        "entries": verdict.entries,
        "fault": cause and asdict(cause),
        "witness": witness and asdict(witness),
    }
    Verification.objects.update_or_create(pk=1, defaults=kept)
    return signed, cause.verdict(verdict.entries) if cause else verdict


def verify_against(kept: Iterable[Checkpoint]) -> chain.ChainVerdict:
    """Checks the chain, these checkpoints and the installation's own, which moves on if all is well."""
    signed, verdict = _examine()
    if cause := verdict.cause or next(filter(None, map(_disagreement, kept)), None):
        return cause.verdict(verdict.entries)
    master.write_private(own_file(), signed.decode())
    return verdict


def verify(files: list[Path]) -> chain.ChainVerdict:
    return verify_against([read(file) for file in files])


def known_fault() -> chain.Fault | None:
    """What the latest verification found."""
    found = Verification.objects.values_list("fault", flat=True).first()
    return chain.Fault(**found) if found else None


def forget() -> None:
    """After a restore, these would speak of the log that was replaced."""
    own_file().unlink(missing_ok=True)
    Verification.objects.all().delete()
