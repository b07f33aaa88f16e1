import pytest

from protection.organisation.models import Organisation
from tests import material
from tests.cases.builders import new_case
from tests.sites import Site
from tests.staff import api_as
from tests.steps import SmallSteps


@pytest.fixture
def organisation(db):
    return Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")


@pytest.fixture
def case(caseworker, organisation):
    return new_case(caseworker)


@pytest.fixture
def api(caseworker):
    return api_as(caseworker)


@pytest.fixture
def site():
    material.model_dir()
    with Site() as site:
        yield site


@pytest.fixture
def steps(monkeypatch):
    return SmallSteps(monkeypatch)
