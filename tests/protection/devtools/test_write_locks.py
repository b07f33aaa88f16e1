import pytest
from django.db import transaction

from protection.devtools.benchmarks.harness import write_locks
from protection.portal.models import Milestone


@pytest.mark.django_db(transaction=True)
def test_each_transaction_and_each_lone_write_is_timed_once_and_no_read():
    with write_locks.timed() as locks:
        with transaction.atomic(), transaction.atomic():
            Milestone.objects.create(name="a")
            Milestone.objects.create(name="b")
        Milestone.objects.filter(name="a").update(name="c")
        assert Milestone.objects.count() == 2
    assert len(locks.held) == 2 and 0 < locks.longest <= locks.seconds
