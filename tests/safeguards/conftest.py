import pytest

from protection.organisation.models import Organisation


@pytest.fixture(autouse=True)
def organisation(request):
    request.getfixturevalue("_django_db_helper")
    return Organisation.objects.create(pk=1, name="Support Desk", email="desk@support.test")
