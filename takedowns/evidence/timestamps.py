"""RFC 3161 timestamps. The authority is sent a hash, and learns nothing else."""

import hashlib

from rfc3161_client import HashAlgorithm, PKIStatus, TimestampRequestBuilder, decode_timestamp_response

from cases.access import changed
from protection import net
from protection.audit.chain import Actor
from protection.jobs import ledger
from protection.jobs.models import Queue
from takedowns.models import Capture, Policy

# A token with its certificates is some kilobytes.
LIMITS = net.Limits(max_bytes=256 << 10, seconds=30)


@ledger.handler("takedowns.timestamp", Queue.CASEWORK)
def stamp(run: ledger.Run, case_id: str, capture_id: str) -> None:
    url = Policy.current().timestamp_url
    capture = Capture.objects.filter(pk=capture_id, stamped_at=None).first()
    if capture is None or not url:
        return
    request = TimestampRequestBuilder(capture.record, HashAlgorithm.SHA256).build()
    try:
        headers = {"Content-Type": "application/timestamp-query"}
        answer = net.client().post(url, request.as_bytes(), headers=headers, limits=LIMITS)
        response = decode_timestamp_response(answer.body)
        if response.status not in (PKIStatus.GRANTED, PKIStatus.GRANTED_WITH_MODS):
            raise ledger.Failed("timestamp_refused")
        token = response.tst_info
    except net.FetchError as error:
        raise ledger.Failed(error.reason) from None
    except ValueError:
        raise ledger.Failed("not_a_timestamp") from None
    # Whose signature to trust is for the reader of a pack to say, so only the subject is checked here.
    if (token.message_imprint.message, token.nonce) != (
        hashlib.sha256(capture.record).digest(),
        request.nonce,
    ):
        raise ledger.Failed("timestamp_for_other_data")
    with run.commit():
        case = capture.case.locked()
        if Capture.objects.filter(pk=capture_id).exists():
            capture.timestamp, capture.stamped_at = answer.body, token.gen_time
            capture.save(update_fields=["timestamp", "stamped_at"])
            changed("evidence.timestamped", case, Actor.SYSTEM, capture)
