import os
import pkgutil
import subprocess
import sys

import pytest

from protection.devtools.benchmarks import pipeline, programs
from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.harness.comparison import CannotRun


@pytest.mark.parametrize("name", [each.name for each in pkgutil.iter_modules(programs.__path__)])
def test_each_program_can_be_the_first_thing_that_a_process_imports(name, tmp_path):
    given = {"DJANGO_SETTINGS_MODULE": "protection.settings", "PROTECTION_DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-c", f"import {programs.__name__}.{name}"]
    done = subprocess.run(command, env=os.environ | given, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_a_program_can_be_run_on_the_code_of_another_checkout(tmp_path):
    other = tmp_path / "matching" / "benchmarks"
    other.mkdir(parents=True)
    for package in (other, other.parent):
        (package / "__init__.py").touch()
    (other / "_pipeline_run.py").write_text("print('\"the other\"', flush=True); raise SystemExit")
    arguments = pipeline._server_in(tmp_path), tmp_path, "", 0, 0
    assert (
        subprocesses.measure(f"{programs.__name__}.pipeline_turn", *arguments, checkout=tmp_path)
        == "the other"
    )
    with pytest.raises(CannotRun, match="not a checkout"):
        pipeline._server_in(other)
