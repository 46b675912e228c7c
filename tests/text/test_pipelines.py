import pytest

from memvouch.text.pipelines import hides_a_failure, runs


@pytest.mark.parametrize(
    ("line", "is_run"),
    [
        ("npm test", True),
        ("cd web && npm test 2>&1 | tail -20", True),
        ("(npm ci; npm test > out.log) && ls", True),
        ("pnpm test | tail", False),
        ("npm test -- --passWithNoTests | tail", False),
        ("SKIP=1 npm test", False),
        ("true || npm test", False),
        ("echo npm test", False),
    ],
)
def test_a_command_is_found_only_as_whole_steps(line, is_run):
    assert runs(line, "npm test") is is_run


@pytest.mark.parametrize(
    ("line", "output", "is_hidden"),
    [
        ("npm test 2>&1 | tail", 'npm error Missing script: "test"', True),
        ("pytest || true", "2 failed, 3 passed", True),
        ("yarn test; ls", "sh: 1: yarn: not found", True),
        ("cargo test | tail", "test result: ok. 3 passed; 0 failed", False),
        ("pytest -k 'a|b'", "ERROR logged by a passing test", False),
    ],
)
def test_the_output_counts_only_where_the_status_may_be_another_steps(line, output, is_hidden):
    assert hides_a_failure(line, output) is is_hidden
