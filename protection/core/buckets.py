"""S3 buckets: one client for each, and one error for a store that cannot be reached."""

import functools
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


@functools.cache
def resource(address: BucketAddress) -> Any:
    """Shared by all threads, because making one takes far longer than a request."""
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
    return made


def ensure(address: BucketAddress) -> None:
    """Makes the bucket if it is not there."""
    client = resource(address).meta.client
    try:
        try:
            client.list_objects_v2(Bucket=address.bucket, MaxKeys=1)
        except client.exceptions.NoSuchBucket:
            place = {"CreateBucketConfiguration": {"LocationConstraint": address.region}}
            client.create_bucket(Bucket=address.bucket, **({} if address.region == "us-east-1" else place))
    except client.exceptions.ClientError as error:
        if (code := error.response["Error"]["Code"]) not in (
            "BucketAlreadyOwnedByYou",
            "BucketAlreadyExists",
        ):
            raise ImproperlyConfigured(
                f"The bucket {address.bucket} cannot be used ({code}). Check the PROTECTION_S3_ settings."
            ) from None
