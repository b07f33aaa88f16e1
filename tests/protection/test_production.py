"""What the production mode says to a wrong setting, and does in an outage. tests/production runs it whole."""

import json
import runpy
import socket

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from protection.core import buckets
from protection.jobs import ledger
from protection.jobs.models import Job, Queue
from protection.runtime import installation, production
from protection.settings import environment, services
from protection.web import errors
from tests.cases.checks import refused
from tests.ledger import drain

S3 = {
    "PROTECTION_S3_BUCKET": "files",
    "PROTECTION_S3_ENDPOINT": "http://127.0.0.1:8333",
    "PROTECTION_S3_ACCESS_KEY": "name",
    "PROTECTION_S3_SECRET_KEY": "hidden",
}
SCRATCH = {"PROTECTION_S3_SCRATCH_BUCKET": "scratch", "PROTECTION_SCRATCH_KEY": "shared"}


@pytest.fixture
def read_settings(monkeypatch):
    def read(variables):
        monkeypatch.setattr(environment, "_VARIABLES", variables)
        return runpy.run_path(services.__file__)

    return read


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"PROTECTION_S3_SECRET_KEY": ""}, "PROTECTION_S3_SECRET_KEY"),
        ({"PROTECTION_S3_BUCKET": ""}, "PROTECTION_S3_BUCKET"),
        ({"PROTECTION_S3_ENDPOINT": "files:8333"}, "PROTECTION_S3_ENDPOINT"),
        (SCRATCH | {"PROTECTION_SCRATCH_KEY": ""}, "PROTECTION_SCRATCH_KEY"),
        (SCRATCH | {"PROTECTION_S3_SCRATCH_BUCKET": "files"}, "PROTECTION_S3_SCRATCH_BUCKET"),
        ({"REDIS_URL": "redis://:hidden@host:port"}, "REDIS_URL"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(read_settings, change, named):
    with pytest.raises(ImproperlyConfigured, match=named) as caught:
        read_settings(S3 | change)
    assert "hidden" not in str(caught.value)


def test_the_scratch_bucket_is_on_the_files_server_unless_it_has_its_own(read_settings):
    assert read_settings(S3 | SCRATCH)["SCRATCH_BUCKET"].endpoint == S3["PROTECTION_S3_ENDPOINT"]
    own = {"PROTECTION_S3_SCRATCH_ENDPOINT": "http://127.0.0.1:8334"}
    assert read_settings(S3 | SCRATCH | own)["SCRATCH_BUCKET"].endpoint == "http://127.0.0.1:8334"


@pytest.mark.parametrize("command", ["worker", "scheduler"])
def test_the_embedded_mode_needs_no_other_process(settings, command):
    settings.EMBEDDED = True
    with pytest.raises(CommandError, match="Set REDIS_URL"):
        call_command(command)


def test_a_worker_takes_the_queues_that_it_has_the_keys_for(settings, tmp_path):
    assert production.chosen_queues([]) == list(Queue)
    with refused("unknown_queue"):
        production.chosen_queues(["gpu"])
    settings.MASTER_KEY_FILE = tmp_path / "absent"
    assert production.chosen_queues([]) == [Queue.CRAWL, Queue.BROWSER]
    with refused("key_needed"):
        production.chosen_queues(["crawl", "casework"])


def test_a_database_of_a_later_release_is_refused(db):
    MigrationRecorder(connection).record_applied("jobs", "9999_later")
    with pytest.raises(ImproperlyConfigured, match="later release"):
        installation.migrate()


def test_work_that_meets_an_s3_outage_waits_and_uses_up_no_attempt(db, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        down = buckets.BucketAddress(endpoint, "files", "us-east-1", "name", "key")
        handler = ledger.Handler(lambda _run: buckets.ensure(down), Queue.CASEWORK, None)
        monkeypatch.setitem(ledger._handlers, "test.save", handler)
        ledger.enqueue("test.save")
        drain("jobs.casework", strict=False)
    job = Job.objects.get(name="test.save")
    assert (job.attempts, job.died_at) == (0, None) and job.due_at > job.created_at


def test_a_request_that_meets_an_s3_outage_is_told_to_try_again(rf):
    answer = errors.RefusalPage(lambda _request: None).process_exception(
        rf.get("/api/v1/"), buckets.BucketUnavailable()
    )
    assert (answer.status_code, json.loads(answer.content)["code"]) == (503, "files_unavailable")
