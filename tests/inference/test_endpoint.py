import pytest

import memvouch

pytest.importorskip("openai")


@pytest.mark.parametrize(
    "url", ["localhost:11434", "http://", "http://[", "http://localhost:x/v1", "http://a b"]
)
def test_a_mistyped_address_is_refused_with_an_example(url):
    with pytest.raises(memvouch.InvalidInput, match="such as http://"):
        memvouch.ChatEndpoint(url, "small")


@pytest.mark.parametrize(
    "url", ["http://localhost", "https://ana:x@llm.example:8443/v1/", "http://[::1]:80/v1"]
)
def test_the_usual_forms_of_address_are_taken(url):
    assert memvouch.ChatEndpoint(url, "small").model == "small"


@pytest.mark.parametrize("setting", [{"timeout": 0}, {"retries": -1}])
def test_an_impossible_setting_is_refused(setting):
    with pytest.raises(memvouch.InvalidInput, match="timeout"):
        memvouch.ChatEndpoint("http://localhost/v1", "small", **setting)
