import uuid

import pytest
from django.db import IntegrityError, connection, transaction

from protection.audit import chain, triggers
from protection.audit.chain import Actor
from protection.audit.models import Entry
from tests.ledger import race

pytestmark = pytest.mark.django_db


def record(count=1):
    for number in range(count):
        chain.record("test.done", actor=Actor.SYSTEM, case_id=uuid.uuid4(), number=number, kinds=["a", "b"])


def test_an_empty_log_and_a_written_one_are_whole():
    assert chain.verify() == chain.ChainVerdict(0)
    record(3)
    assert chain.verify() == chain.ChainVerdict(3)


@pytest.mark.parametrize("change", [lambda rows: rows.update(action="x"), lambda rows: rows.delete()])
def test_the_database_refuses_to_change_an_entry(change):
    record()
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        change(Entry.objects.all())


@pytest.mark.parametrize(
    ("tamper", "fault"),
    [
        (lambda: Entry.objects.filter(pk=2).update(actor="client"), "Entry 2 was changed"),
        (lambda: Entry.objects.filter(pk=2).update(facts={}), "Entry 2 was changed"),
        (lambda: Entry.objects.filter(pk=2).delete(), "Entry 2 is missing"),
        (lambda: Entry.objects.filter(pk=3).delete(), "whole up to entry 2"),
    ],
)
def test_tampering_past_the_triggers_is_found(tamper, fault):
    record(3)
    triggers.remove(connection)
    tamper()
    assert fault in chain.verify().fault


@pytest.mark.parametrize(
    "value", ["https://site.example/a", "A Name", "a@b.example", "相談者", {"a": 1}, 0.5]
)
def test_an_entry_takes_nothing_but_ids_counts_and_codes(value):
    with pytest.raises(ValueError, match="only ids"):
        chain.record("test.done", actor=Actor.SYSTEM, value=value)


def test_an_action_that_rolls_back_leaves_no_gap():
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        record()
        raise ZeroDivisionError
    record()
    assert chain.verify() == chain.ChainVerdict(1)


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_writers_at_the_same_moment_make_one_gapless_chain():
    assert race(*[lambda: record(10)] * 8) == [None] * 8
    assert chain.verify() == chain.ChainVerdict(80)
