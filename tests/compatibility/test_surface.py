"""A program written against a release keeps working: nothing public changes by accident."""

import pytest

from tests.compatibility.surface import RECORD, surface


def test_the_public_surface_is_the_recorded_one():
    pytest.importorskip("starlette")
    recorded, present = set(RECORD.read_text().splitlines()), set(surface())
    assert recorded - present == set(), "Users may rely on these."
    assert present - recorded == set(), "These are new. If they are meant to be public for good, record them."
