import sys

import pytest

from protection.devtools.benchmarks.harness import served
from tests import material


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts the bytes that a process writes")
def test_a_measured_server_has_served_a_page_and_ends_with_the_block(tmp_path):
    settings = {"PROTECTION_PRACTICE_DIR": str(tmp_path), "PROTECTION_MODEL_DIR": str(material.model_dir())}
    with served.running(material.ROOT, settings) as server:
        assert (tmp_path / "protection.sqlite3").exists()
        assert 0 < server.start.cpu_seconds <= server.usage().cpu_seconds
    assert not server.process.is_running()
