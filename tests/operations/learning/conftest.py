import pytest

from tests.operations.learning.support import Team


@pytest.fixture
def team(store):
    return Team(store)
