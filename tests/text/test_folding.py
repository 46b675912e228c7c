import pytest

from memvouch.text.folding import sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["I like tea.", "i hate coffee!", "Do you?"],
        ["Ask Dr. Lee, e.g. on Monday, about tea, jam etc. and so on.", "It costs approx. 5 euros."],
        ["**Read this.**", "Then go... if you can."],
        ["You like tea. [mem_1, 2 May 2026]"],
    ],
)
def test_a_text_is_split_into_its_sentences(parts):
    assert sentences(" ".join(parts)) == parts


def test_a_script_without_spaces_is_split_too():
    assert sentences("我住在北京。我喜欢茶。") == ["我住在北京。", "我喜欢茶。"]
