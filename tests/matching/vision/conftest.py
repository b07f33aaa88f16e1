import pytest

from matching.vision.analyser import Analyser
from matching.vision.config import VisionConfig
from matching.vision.faces import calibration
from protection.devtools.demo.drawn_people import DRAWN_CALIBRATION
from tests import material
from tests.matching.vision import pictures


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


@pytest.fixture(scope="session", params=["drawn", "photographed"])
def sitters(request):
    """Logic is tested on drawn people on any clone, and measured on real ones where the data is."""
    return request.param


@pytest.fixture(scope="session")
def sitter(sitters):
    """`sitter(1, "smiling")` gives a portrait as a JPEG."""
    return pictures.drawn_sitter if sitters == "drawn" else pictures.studio


@pytest.fixture(scope="session")
def calibrated(sitters, shipped):
    """The calibration that fits `sitter`."""
    if sitters == "drawn":
        return calibration.Calibration.from_json(DRAWN_CALIBRATION.read_bytes())
    return shipped
