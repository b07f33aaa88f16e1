"""A scratch store that several machines share: an S3 bucket, on a server that keeps it in RAM."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings

from matching.crawl.scratch.backends import Stored
from protection.core import buckets

# The most that one S3 request may delete.
DELETES_AT_ONCE = 1000


class Bucket:
    """The bucket itself may vanish, as it does when its server restarts."""

    def __init__(self) -> None:
        assert settings.SCRATCH_BUCKET
        self._address = settings.SCRATCH_BUCKET
        self._name = self._address.bucket
        self._client = buckets.client(self._address)
        self._gone = self._client.exceptions.NoSuchBucket

    def put(self, name: str, data: bytes) -> None:
        with _as_outage():
            try:
                self._client.put_object(Bucket=self._name, Key=name, Body=data)
            except self._gone:
                buckets.ensure(self._address)
                self._client.put_object(Bucket=self._name, Key=name, Body=data)

    def get(self, name: str) -> bytes | None:
        with _as_outage(), suppress(self._gone, self._client.exceptions.NoSuchKey):
            return self._client.get_object(Bucket=self._name, Key=name)["Body"].read()
        return None

    def delete(self, names: Iterable[str]) -> None:
        keys = ({"Key": name} for name in names)
        codes: set[str] = set()
        with _as_outage(), suppress(self._gone):
            while some := list(islice(keys, DELETES_AT_ONCE)):
                answer = self._client.delete_objects(
                    Bucket=self._name, Delete={"Objects": some, "Quiet": True}
                )
                # The request succeeds even if every key in it fails.
                codes |= {error.get("Code", "unknown") for error in answer.get("Errors", ())}
        if failures := sorted(codes - {"NoSuchKey"}):
            raise buckets.BucketUnavailable(f"The scratch bucket did not delete ({', '.join(failures)}).")

    def listing(self, area: str) -> Iterator[Stored]:
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self._name, Prefix=f"{area}/")
        with _as_outage(), suppress(self._gone):
            for page in pages:
                for entry in page.get("Contents", ()):
                    yield Stored(entry["Key"], entry["Size"], entry["LastModified"].timestamp())


@contextmanager
def _as_outage() -> Iterator[None]:
    """A quota, a wrong key or a broken download is the store's fault too, and must not fail the media."""
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise buckets.BucketUnavailable(
            f"The scratch bucket cannot be used ({type(error).__name__})."
        ) from None
