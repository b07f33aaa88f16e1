"""The crawl worker that does every crawl in these tests has only what `make_secrets` gives it."""

import uuid

import psycopg
import pytest
import redis
from botocore.exceptions import ClientError

from protection.core import buckets
from protection.runtime import crawler_role


@pytest.fixture
def given(cluster):
    return cluster.crawler.options["env"]


@pytest.fixture
def database(given):
    with psycopg.connect(given["DATABASE_URL"], autocommit=True) as connection:
        yield connection


def test_a_worker_without_the_master_key_takes_only_the_crawl_queues(cluster, given):
    assert not any("MASTER_KEY" in name for name in given)
    assert "Working on: crawl, browser\n" in cluster.crawler.log.read_text()


def test_the_role_can_read_no_table_but_its_own(cluster, database):
    tables = {name for (name,) in cluster.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")}
    closed = tables - set(crawler_role.rights())
    assert {"cases_case", "matching_candidate", "vault_wrappedkey", "audit_entry", "staff_staff"} <= closed
    assert all(name.startswith(("crawl_", "jobs_", "django_migrations")) for name in tables - closed)
    for table in closed:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            database.execute(f"SELECT * FROM {table}")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE crawl_source SET state = 'active'",
        "UPDATE crawl_source SET url = 'http://127.0.0.1/'",
        "DELETE FROM crawl_barred",
        "CREATE TABLE mine (id int)",
    ],
)
def test_the_role_cannot_approve_a_source_or_lift_a_bar(database, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        database.execute(statement)


def test_the_role_neither_sees_nor_queues_the_jobs_of_other_workers(cluster, database):
    assert cluster.sql("SELECT 1 FROM jobs_job WHERE queue = 'casework'")
    assert set(database.execute("SELECT queue FROM jobs_job")) == {("crawl",)}
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="row-level security"):
        database.execute("UPDATE jobs_job SET queue = 'casework'")


def test_the_crawl_worker_reaches_only_the_queues_in_redis(given):
    with redis.Redis.from_url(given["REDIS_URL"]) as client:
        client.llen("crawl")
        for forbidden in (client.flushall, lambda: client.delete(f":1:rate:{uuid.uuid4()}")):
            with pytest.raises(redis.exceptions.NoPermissionError):
                forbidden()


def test_the_scratch_key_does_not_open_the_files(cluster, given):
    keys = given["PROTECTION_S3_SCRATCH_ACCESS_KEY"], given["PROTECTION_S3_SCRATCH_SECRET_KEY"]
    address = buckets.BucketAddress(cluster.services.files.address.endpoint, "files", "us-east-1", *keys)
    assert cluster.services.files.names()
    with pytest.raises(ClientError):
        list(buckets.resource(address).Bucket("files").objects.all())
