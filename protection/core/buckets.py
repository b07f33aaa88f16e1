"""S3 buckets: one client for each, and one error for a store that cannot be reached."""

import base64
import functools
import hashlib
import os
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ImproperlyConfigured

CONNECT_SECONDS, READ_SECONDS = 3, 30
# Above the number of fetches that one worker has in flight.
CONNECTIONS = 64


class BucketUnavailable(OSError):
    """The store is down. That is no fault of the work in hand, which waits and uses up no attempts."""


@dataclass(frozen=True)
class BucketAddress:
    endpoint: str
    bucket: str
    region: str
    access_key: str
    secret_key: str = field(repr=False)


def _no_answer(exception: Exception, **_: Any) -> None:
    raise BucketUnavailable(f"The S3 server does not answer ({type(exception).__name__}).") from None


def _check_answer(http_response: Any, **_: Any) -> None:
    if http_response.status_code >= 500 or http_response.status_code == 429:
        raise BucketUnavailable(f"The S3 server answers with status {http_response.status_code}.")


def _use_md5(request: Any, **_: Any) -> None:
    """Deleting many keys requires a checksum. boto3 sends a CRC, and many S3 servers accept only MD5."""
    for name in [name for name in request.headers if "checksum" in name.lower()]:
        del request.headers[name]
    del request.headers["Content-MD5"]  # of an earlier try
    digest = hashlib.md5(request.body, usedforsecurity=False).digest()
    request.headers["Content-MD5"] = base64.b64encode(digest).decode()


@functools.cache
def _prototype(address: BucketAddress) -> Any:
    """Made once, because that takes far longer than a request."""
    # Imported here, so that the embedded mode does not pay for it at every start.
    import boto3
    from botocore.config import Config

    # The keys are always given, so a cloud's metadata service has nothing to be asked.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    config = Config(
        connect_timeout=CONNECT_SECONDS,
        read_timeout=READ_SECONDS,
        max_pool_connections=CONNECTIONS,
        # One more try covers a connection that went stale. The ledger does the patient retrying.
        retries={"mode": "standard", "total_max_attempts": 2},
        s3={"addressing_style": "path"},
        # Many S3 servers lack the newer checksums, and all that is stored is authenticated anyway.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    session = boto3.Session(address.access_key, address.secret_key, region_name=address.region)
    made = session.resource("s3", endpoint_url=address.endpoint, config=config)
    made.meta.client.meta.events.register("after-call-error.s3", _no_answer)
    made.meta.client.meta.events.register("after-call.s3", _check_answer)
    made.meta.client.meta.events.register("before-sign.s3.DeleteObjects", _use_md5)
    return made


def client(address: BucketAddress) -> Any:
    """All threads may share it."""
    return _prototype(address).meta.client


def resource(address: BucketAddress) -> Any:
    """A new one around the shared client. It is for the caller's thread alone."""
    return type(_prototype(address))(client=client(address))


def ensure(address: BucketAddress) -> None:
    """Makes the bucket if it is not there."""
    s3 = client(address)
    try:
        try:
            s3.list_objects_v2(Bucket=address.bucket, MaxKeys=1)
        except s3.exceptions.NoSuchBucket:
            place = {"CreateBucketConfiguration": {"LocationConstraint": address.region}}
            s3.create_bucket(Bucket=address.bucket, **({} if address.region == "us-east-1" else place))
    except s3.exceptions.ClientError as error:
        if (code := error.response["Error"]["Code"]) not in (
            "BucketAlreadyOwnedByYou",
            "BucketAlreadyExists",
        ):
            raise ImproperlyConfigured(
                f"The bucket {address.bucket} cannot be used ({code}). Check the PROTECTION_S3_ settings."
            ) from None
