import gc
import re

import memvouch
from memvouch.text.patterns import _Uncompiled, regex


def test_a_pattern_works_as_a_compiled_one_with_its_flags():
    assert regex("a(b)", re.IGNORECASE).findall("AB ab") == ["B", "b"]
    assert regex("a(b)").findall("AB ab") == ["b"]


def test_every_pattern_of_the_library_compiles():
    assert memvouch.open
    patterns = [one for one in gc.get_objects() if type(one) is _Uncompiled]
    assert len(patterns) > 50
    assert all(one.groups >= 0 for one in patterns)
