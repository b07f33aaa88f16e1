import os
import re
import subprocess
import sys

from tests.material import ROOT


def test_every_test_that_the_security_page_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/operator/security.md").read_text()))
    source = "".join(file.read_text() for file in (ROOT / "tests").rglob("test_*.py"))
    assert named and named - set(re.findall(r"def (test_\w+)\(", source)) == set()


def test_telemetry_is_off_before_any_library_loads():
    switches = ["ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"]
    script = (
        f"import os, sys, protection; print(*map(os.environ.get, {switches}), 'onnxruntime' in sys.modules)"
    )
    environment = os.environ | dict.fromkeys(switches, "0")
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=ROOT, text=True)
    assert printed.split() == ["1", "1", "False"]
