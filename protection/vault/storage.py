"""The file store of the production mode. Only encrypted files reach it."""

from typing import Any

from boto3.s3.transfer import TransferConfig
from storages.backends.s3 import S3Storage

from protection.core import buckets


class Storage(S3Storage):
    def __init__(self, address: buckets.BucketAddress) -> None:
        super().__init__(bucket_name=address.bucket, transfer_config=TransferConfig(use_threads=False))
        self._address = address

    @property
    def connection(self) -> Any:
        """The library makes one for each thread, and the web server starts a thread for each request."""
        return buckets.resource(self._address)
