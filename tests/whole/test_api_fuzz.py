"""Schemathesis against our own server. PROTECTION_TEST_EXAMPLES sets the requests for each operation."""

import os
import re

import hypothesis
import pytest
import schemathesis
from hypothesis import strategies
from schemathesis import GenerationMode

from protection.audit.chain import Actor
from protection.staff import tokens
from protection.staff.api import bearer

pytestmark = pytest.mark.repeat

EXAMPLES = int(os.environ.get("PROTECTION_TEST_EXAMPLES", 4))
# These end things, so they go last, and the others meet cases and notices that are still in hand.
ENDINGS = ["cancel", "exhaust", "retract", "minor/", "decide", "DELETE", "pause", "close", "withdraw"]


def turn(operation):
    return max((place for place, word in enumerate(ENDINGS) if word in operation.label), default=-1)


def fuzz(operation, office, token):
    known = {
        name: strategies.sampled_from([str(pk) for pk in office.members[collection]])
        for collection, name in re.findall(r"([\w-]+)/{(\w+)}", operation.path)
        if collection in office.members
    }
    statuses = []

    @hypothesis.settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(
        strategies.one_of(operation.as_strategy(mode) for mode in GenerationMode),
        strategies.fixed_dictionaries(known),
    )
    def call(case, ids):
        case.path_parameters.update(ids)
        answer = case.call(headers={"Authorization": f"Bearer {token}"}, timeout=120)
        statuses.append(answer.status_code)
        assert answer.status_code < 500, case.as_curl_command()
        if answer.status_code >= 400 and "/api/v1/" in answer.request.url:
            assert set(answer.json()) >= {"code", "detail"}, case.as_curl_command()

    call()
    return statuses


@pytest.mark.filterwarnings("ignore")
def test_no_request_gives_a_server_error(office, portal_url, monkeypatch):
    # The rate limit must not answer in an operation's place.
    monkeypatch.setattr(bearer, "ACCOUNT_LIMIT", (10**6, 1))
    token = tokens.issue(office.staff, actor=Actor.SYSTEM)
    schema = schemathesis.openapi.from_url(f"{portal_url}/api/v1/schema/", timeout=120)
    operations = sorted((result.ok() for result in schema.get_all_operations()), key=turn)
    faults, answered = [], 0
    for operation in operations:
        try:
            statuses = fuzz(operation, office, token)
            answered += any(status < 300 for status in statuses)
        except Exception as error:  # noqa: BLE001 - all are reported together
            faults.append(f"{operation.label}: {error!r}")
    assert faults == []
    print(f"{answered} of {len(operations)} operations succeeded at least once")
    assert answered > len(operations) / 2
