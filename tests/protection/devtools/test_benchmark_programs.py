import os
import pkgutil
import subprocess
import sys

import pytest

from protection.devtools.benchmarks import programs


@pytest.mark.parametrize("name", [each.name for each in pkgutil.iter_modules(programs.__path__)])
def test_each_program_can_be_the_first_thing_that_a_process_imports(name, tmp_path):
    given = {"DJANGO_SETTINGS_MODULE": "protection.settings", "PROTECTION_DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-c", f"import {programs.__name__}.{name}"]
    done = subprocess.run(command, env=os.environ | given, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
