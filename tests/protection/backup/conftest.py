import pytest

from protection.runtime import installation


@pytest.fixture(autouse=True)
def _own_folder(settings, tmp_path, transactional_db):
    settings.DATA_DIR = tmp_path / "data"
    settings.ERASURE_LIST = settings.DATA_DIR / "erasures.txt"
    installation.prepare()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "all.backup"
