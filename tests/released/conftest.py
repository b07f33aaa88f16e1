import pytest

from tests.released.copies import Copy


@pytest.fixture
def released(tmp_path):
    return Copy(tmp_path)
