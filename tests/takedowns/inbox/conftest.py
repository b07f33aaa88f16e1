import pytest

from tests.cases.builders import new_case
from tests.takedowns.builders import drafted, listed, recipient, sent


@pytest.fixture
def board(caseworker):
    return recipient(caseworker)


@pytest.fixture
def notice(case, caseworker, board):
    return sent(drafted(listed(case, "https://board.test/1"), caseworker), caseworker)


@pytest.fixture
def other_notice(organisation, supervisor, board):
    """Of a case that the caseworker cannot open."""
    rows = listed(new_case(supervisor, name="Client B"), "https://board.test/2")
    return sent(drafted(rows, supervisor), supervisor)
