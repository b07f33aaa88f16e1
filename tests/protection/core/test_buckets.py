"""What is sent to an S3 server, and what is made of its answers."""

import base64
import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from matching.crawl.scratch import bucket
from protection.core import buckets
from protection.vault.storage import Storage


@pytest.fixture
def server(settings):
    """Answers a request to delete as S3 does: with 200, and an error for each key in `refused`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            running.requests.append((self.headers, body))
            errors = "".join(
                f"<Error><Key>{key}</Key><Code>{code}</Code></Error>"
                for key, code in running.refused.items()
                if key.encode() in body
            )
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"<DeleteResult>{errors}</DeleteResult>".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.refused = [], {}
        endpoint = f"http://127.0.0.1:{running.server_port}"
        settings.SCRATCH_BUCKET = buckets.BucketAddress(endpoint, "scratch", "us-east-1", "name", "key")
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def test_deleting_sends_the_one_checksum_that_every_server_knows(server):
    bucket.Bucket().delete(["images/a.0"])
    ((headers, body),) = server.requests
    assert headers["Content-MD5"] == base64.b64encode(hashlib.md5(body).digest()).decode()
    assert "content-md5" in headers["Authorization"]
    assert not [name for name in headers if "checksum" in name.lower()]


def test_a_key_that_was_not_deleted_is_an_error_and_the_rest_are_still_tried(server, monkeypatch):
    monkeypatch.setattr(bucket, "DELETES_AT_ONCE", 1)
    server.refused = {"images/kept.0": "AccessDenied", "images/absent.0": "NoSuchKey"}
    bucket.Bucket().delete(["images/absent.0"])
    with pytest.raises(buckets.BucketUnavailable, match="AccessDenied"):
        bucket.Bucket().delete(["images/kept.0", "images/other.0"])
    assert b"images/other.0" in server.requests[-1][1]


def test_threads_share_the_client_and_no_resource(server, settings):
    storage = Storage(settings.SCRATCH_BUCKET)

    def parts():
        return storage.connection, storage.bucket

    mine = parts()
    with ThreadPoolExecutor(1) as thread:
        theirs = thread.submit(parts).result()
    for one, other in zip(mine, theirs, strict=True):
        assert one is not other and one.meta is not other.meta and one.meta.client is other.meta.client
