"""The files in docker/, as far as they can be checked without a container engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
from django.core.management import CommandError, call_command, get_commands

from protection.core import buckets
from protection.jobs.models import Queue
from protection.vault import cipher, master
from tests import material
from tests.services import COMPOSE, DOCKER, free_port, program, wait_for


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """What the Compose client makes of compose.yaml and fresh secrets."""
    folder = tmp_path_factory.mktemp("compose")
    shutil.copy(DOCKER / "compose.yaml", folder)
    call_command("make_secrets", folder, "--host", "help.example.org")
    command = [program("docker-compose"), "--profile", "*", "config", "--format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, env={"HOME": str(folder)})
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def ours(project):
    return {
        name: each for name, each in project["services"].items() if each["image"].startswith("protection:")
    }


def test_every_queue_has_a_worker_and_every_command_exists(project):
    commands = [each["command"] for each in ours(project).values() if "profiles" not in each]
    assert (
        {command[0] for command in commands}
        == {"upgrade", "serve", "scheduler", "worker"}
        <= set(get_commands())
    )
    assert sorted(
        queue for name, *rest in commands if name == "worker" for queue in rest[1].split(",")
    ) == sorted(Queue)


@pytest.mark.parametrize("name", ["crawl", "browser"])
def test_crawl_workers_share_only_the_scratch_stores_secrets_and_no_network_with_the_portal_files(
    project, name
):
    services = project["services"]
    given, portal = services[name]["environment"], services["web"]["environment"]
    assert all("SCRATCH" in key for key, value in given.items() if value in portal.values())
    assert "volumes" not in services[name]
    for other in ("web", "files"):
        assert not set(services[name]["networks"]) & set(services[other]["networks"])


def test_each_image_is_built_by_one_service_and_never_pulled(project):
    built = [each["image"] for each in ours(project).values() if "build" in each]
    assert sorted(built) == sorted({each["image"] for each in ours(project).values()})
    for name, each in ours(project).items():
        assert each["pull_policy"] == "never"
        assert name == "upgrade" or "upgrade" in each["depends_on"]
    assert "build" in project["services"]["upgrade"]


def test_the_browser_alone_has_the_profile_for_its_sandbox_and_gains_no_privilege(project):
    options = {name: each["security_opt"] for name, each in project["services"].items()}
    kept, profile = options.pop("browser")
    assert all(each == [kept] == ["no-new-privileges:true"] for each in options.values())
    assert (DOCKER / profile.removeprefix("seccomp=")).is_file()
    browser = project["services"]["browser"]
    assert browser["cap_drop"] == ["ALL"] and "cap_add" not in browser


def test_only_the_proxy_is_published_beyond_loopback(project):
    ports = [(name, port) for name, each in project["services"].items() for port in each.get("ports", [])]
    assert {name for name, port in ports if port.get("host_ip") != "127.0.0.1"} == {"proxy"}


def test_what_compose_mounts_and_the_dockerfile_copies_is_there(project):
    mounts = [mount for each in project["services"].values() for mount in each.get("volumes", [])]
    for mount in mounts:
        if mount["type"] == "bind":
            assert (DOCKER / mount["source"].partition("/compose0/")[2]).exists()
    lines = (DOCKER / "Dockerfile").read_text().splitlines()
    copied = {
        name
        for line in lines
        if line.startswith("COPY") and "--from" not in line
        for name in line.split()[1:-1]
    }
    let_in = {
        line[1:] for line in (DOCKER / "Dockerfile.dockerignore").read_text().splitlines() if line[0] == "!"
    }
    assert copied == let_in and all((material.ROOT / name).exists() for name in copied)


def test_secrets_are_private_keep_a_given_master_key_and_are_never_replaced(tmp_path):
    key = master.encode(cipher.new_key())
    (tmp_path / "old.key").write_text(key)
    with pytest.raises(CommandError, match="without https://"):
        call_command("make_secrets", tmp_path, "--host", "https://help.example.org/")
    call_command("make_secrets", tmp_path, "--host", "help.example.org", "--master-key", tmp_path / "old.key")
    with pytest.raises(CommandError, match="exists"):
        call_command("make_secrets", tmp_path, "--host", "help.example.org")
    assert f"PROTECTION_MASTER_KEY={key}\n" in (tmp_path / "app.env").read_text()
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("*env")} == {0o600}


def test_the_health_check_tells_a_working_process_from_one_that_is_not(cluster, tmp_path):
    def passes(file, port):
        command = [sys.executable, DOCKER / "health.py", str(port)]
        return not subprocess.run(command, env={"PROTECTION_HEALTH_FILE": str(file)}).returncode

    stale = tmp_path / "stale"
    stale.touch()
    os.utime(stale, (0, 0))
    for process in cluster.processes:
        assert passes(process.folder / "healthy", cluster.port if process is cluster.web else free_port())
    assert not passes(stale, cluster.port)
    assert not passes(tmp_path / "none", free_port())


def passes_its_check(server):
    """Asks the addresses that its health check asks. Only the last answer counts."""
    check = COMPOSE["services"][server.folder.name]["healthcheck"]["test"][-1]
    for part, usual in (("master", "9333"), ("filer", "8888")):
        check = check.replace(f":{usual}/", f":{server.ports[f'{part}.port']}/")
    *others, last = re.findall(r"http://[^' ]+", check)
    for address in others:
        with suppress(httpx.TimeoutException):
            httpx.get(address, trust_env=False, timeout=2)
    return httpx.get(last, trust_env=False, timeout=60).is_success


def test_the_s3_servers_pass_their_checks_and_the_scratch_store_gets_its_room_back(services):
    scratch = services.scratch
    stored = buckets.resource(scratch.address).Object("scratch", "large")

    def megabytes():
        return sum(file.stat().st_size for file in (scratch.folder / "data").glob("*.dat")) >> 20

    assert passes_its_check(services.files)
    stored.put(Body=os.urandom(4 << 20))
    assert megabytes() >= 4
    stored.delete()
    wait_for(lambda: passes_its_check(scratch) and not megabytes(), "compaction", pause=1)
