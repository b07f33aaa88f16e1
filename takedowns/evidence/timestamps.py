"""RFC 3161 timestamps. The authority is sent a hash, and learns nothing else."""

import hashlib
import secrets
from datetime import datetime

from asn1crypto import cms, core, tsp

from cases.access import changed
from protection import net
from protection.audit.chain import Actor
from protection.jobs import ledger
from protection.jobs.models import Queue
from takedowns.models import Capture, Policy

# A token with its certificates is some kilobytes.
LIMITS = net.Limits(max_bytes=256 << 10, seconds=30)


class _Reply(core.Sequence):
    """A refusal has no token, which the library's own class demands."""

    _fields = [("status", tsp.PKIStatusInfo), ("token", cms.ContentInfo, {"optional": True})]


def _query(digest: bytes, nonce: int) -> bytes:
    imprint = {"hash_algorithm": {"algorithm": "sha256"}, "hashed_message": digest}
    query = tsp.TimeStampReq({"version": "v1", "message_imprint": imprint, "nonce": nonce, "cert_req": True})
    return bytes(query.dump())


def _stamped_at(body: bytes, digest: bytes, nonce: int) -> datetime:
    """Only these parts are read: authorities list their certificates in an order that strict DER forbids."""
    try:
        reply = _Reply.load(body)
        if reply["status"]["status"].native not in ("granted", "granted_with_mods"):
            raise ledger.Failed("timestamp_refused")
        token = reply["token"]["content"]["encap_content_info"]["content"].parsed
        subject = token["message_imprint"]["hashed_message"].native, token["nonce"].native
        moment: datetime = token["gen_time"].native
    except (ValueError, TypeError, LookupError, AttributeError):
        raise ledger.Failed("not_a_timestamp") from None
    # Whose signature to trust is for the reader of a pack to say, so only the subject is checked here.
    if subject != (digest, nonce):
        raise ledger.Failed("timestamp_for_other_data")
    return moment


@ledger.handler("takedowns.timestamp", Queue.CASEWORK)
def stamp(run: ledger.Run, case_id: str, capture_id: str) -> None:
    url = Policy.current().timestamp_url
    capture = Capture.objects.filter(pk=capture_id, stamped_at=None).first()
    if capture is None or not url:
        return
    digest, nonce = hashlib.sha256(capture.record).digest(), secrets.randbits(63)
    try:
        headers = {"Content-Type": "application/timestamp-query"}
        answer = net.client().post(url, _query(digest, nonce), headers=headers, limits=LIMITS)
    except net.FetchError as error:
        raise ledger.Failed(error.reason) from None
    moment = _stamped_at(answer.body, digest, nonce)
    with run.commit():
        case = capture.case.locked()
        if Capture.objects.filter(pk=capture_id).exists():
            capture.timestamp, capture.stamped_at = answer.body, moment
            capture.save(update_fields=["timestamp", "stamped_at"])
            changed("evidence.timestamped", case, Actor.SYSTEM, capture)
