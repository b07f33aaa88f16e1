"""What the tests do on a machine that lacks some of their material."""

import os
import subprocess
import sys

import pytest

from tests import material

SAMPLE = """
import pytest
from tests import material

@pytest.mark.parametrize("part", ["whole", "empty", "missing"])
def test_measurement(part):
    assert material.evaluation_data(part).is_dir()

def test_tool():
    material.absent("the tool is missing; install it")
"""


@pytest.fixture
def run(tmp_path):
    """Runs the sample in a clone that holds only the modules under test."""
    clone = tmp_path / "clone"
    (clone / "tests").mkdir(parents=True)
    for name in ("material.py", "skips.py"):
        (clone / "tests" / name).write_bytes((material.ROOT / "tests" / name).read_bytes())
    (clone / "tests/__init__.py").touch()
    (clone / "test_sample.py").write_text(SAMPLE)

    def run_(*arguments, **variables):
        plain = {"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", "pytest", "-q", "-p", "tests.skips", *arguments]
        done = subprocess.run(command, cwd=clone, env=plain | variables, capture_output=True, text=True)
        return done.stdout.splitlines()

    return run_


def test_a_run_in_several_processes_ends_with_each_reason_for_skipping_once(run):
    assert run("-p", "xdist.plugin", "--numprocesses", "2")[-5:-1] == [
        f"   3  {material.NO_DATA}",
        "      in test_sample.py",
        "   1  the tool is missing; install it",
        "      in test_sample.py",
    ]


def test_ci_without_the_data_skips_measurements_and_nothing_else(run):
    assert run(CI="true")[-1].startswith("1 failed, 3 skipped")


def test_where_the_data_folder_exists_a_missing_or_empty_part_fails(run, tmp_path):
    for part in ("whole", "empty/person"):
        (tmp_path / "shared/data" / part).mkdir(parents=True)
    (tmp_path / "shared/data/whole/file").touch()
    assert run("-k", "measurement")[-1].startswith("2 failed, 1 passed")


def test_a_data_folder_that_was_named_and_is_not_there_fails(run, tmp_path):
    assert run("-k", "measurement", PROTECTION_TEST_DATA=str(tmp_path / "typo"))[-1].startswith("3 failed")
