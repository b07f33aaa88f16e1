"""The file store of the production mode. Only encrypted files reach it."""

import threading
from typing import Any

from boto3.s3.transfer import TransferConfig
from storages.backends.s3 import S3Storage

from protection.core import buckets


class Storage(S3Storage):
    def __init__(self, address: buckets.BucketAddress) -> None:
        super().__init__(bucket_name=address.bucket, transfer_config=TransferConfig(use_threads=False))
        self._address, self._own = address, threading.local()

    @property
    def connection(self) -> Any:
        """The library would make a client for each thread, and the web server starts one for each request."""
        return buckets.resource(self._address)

    @property
    def bucket(self) -> Any:
        """The library would share one among all threads."""
        if not hasattr(self._own, "bucket"):
            self._own.bucket = self.connection.Bucket(self.bucket_name)
        return self._own.bucket
