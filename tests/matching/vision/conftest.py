import pytest

from matching.vision.analyser import Analyser
from matching.vision.config import VisionConfig
from matching.vision.faces import calibration
from tests import material


@pytest.fixture(scope="session")
def engine_config():
    return VisionConfig(material.CACHE / "prepared", material.model_dir(), device="cpu")


@pytest.fixture(scope="session")
def analyser(engine_config):
    with Analyser(engine_config) as shared:
        yield shared


@pytest.fixture(scope="session")
def shipped(analyser):
    return calibration.shipped(analyser.models.model_id)
