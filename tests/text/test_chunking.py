import re

from hypothesis import given, settings
from hypothesis import strategies as st

from memvouch.text.chunking import CHUNK_CHARS, chunks_of

BLOCKS = ["# {}", "### {}", "{}\n===", "- {}", "> {}", "```\n{}", "[{}]: x", "|{}|\n|-|", "{}" + " on" * 600]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(BLOCKS), max_size=8), st.sampled_from(["\n", "\n\n", "\r\n", "\r"]))
def test_no_block_is_lost_and_no_chunk_is_long(blocks, gap):
    document = gap.join(block.format(f"word{number}") for number, block in enumerate(blocks))
    chunks = chunks_of(document)
    assert set(re.findall(r"word\d", " ".join(chunks))) == set(re.findall(r"word\d", document))
    assert all(len(chunk) < CHUNK_CHARS + 200 for chunk in chunks)


def test_a_chunk_is_led_by_the_headings_above_it():
    document = "# Refunds\n## Cards\nFive days.\n## Cash\nAt once.\n# Returns\nFree."
    assert chunks_of(document) == [
        "Refunds > Cards\nFive days.",
        "Refunds > Cash\nAt once.",
        "Returns\nFree.",
    ]
