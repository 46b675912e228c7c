import pytest

from tests.learning.support import Team


@pytest.fixture
def team(store):
    return Team(store)
