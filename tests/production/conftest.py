import pytest

from tests.production.installations import Cluster
from tests.services import Services


@pytest.fixture(scope="session")
def services():
    with Services(with_scratch=True) as running:
        yield running


@pytest.fixture(scope="session")
def cluster(services, tmp_path_factory, django_db_blocker):
    with django_db_blocker.unblock(), Cluster(tmp_path_factory.mktemp("cluster"), services) as running:
        running.start()
        running.stage()
        yield running
