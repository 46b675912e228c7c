"""Compares a shell command that failed with one that worked. When in doubt, a check was dropped."""

import re
import shlex
from itertools import islice, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

_CHECKS = {
    "test": "test tests t pytest unittest jest vitest mocha rspec phpunit ctest nextest tox nox playwright cypress",
    "lint": "lint eslint ruff flake8 pylint clippy rubocop vet golangci-lint shellcheck stylelint pre-commit biome",
    "types": "typecheck type-check mypy pyright tsc",
    "audit": "audit pip-audit bandit semgrep trivy snyk",
    "verify": "check verify validate ci",
}
_CHECK_OF = {word: check for check, words in _CHECKS.items() for word in words.split()}

# Words that start a program or a task without changing what it checks.
_RUNNER = (
    r"npm|pnpm|yarn|bun|npx|pnpx|bunx|corepack|turbo|nx|node|python[\d.]*|py|uvx?|poetry|pipenv|pdm|hatch|bundle"
    r"|make|just|task|run|run-script|exec|env|time|-m|gradlew?|mvnw?|cargo|go|dotnet|docker|compose|docker-compose"
)
_SETUP = frozenset({"cd", "pushd", "popd", "source", ".", "nvm", "pyenv", "mkdir", "export", "sleep"})
_PREPARES = frozenset({"install", "i", "ci", "sync", "build", "generate", "up", "fetch", "pull", "download"})
_PLACE_OPTION = (
    r"-C|-w|-F|--(?:prefix|cwd|dir|directory|workspace|filter|project|package|manifest-path|rootdir|root|python"
    r"|extra|group|with)"
)
_HARMLESS_OPTION = (
    r"--|-[vqsxr]+|-[nj]\d*|--(?:verbose|quiet|silent|run|ci|runInBand|no-watch|watch(?:All)?|(?:no-)?colou?r"
    r"|reporter|tb|workspaces|recursive|all|all-extras|all-features|frozen|locked|frozen-lockfile|no-cache|rm"
    r"|no-daemon|no-pager|no-edit|no-ff|no-input|maxWorkers|jobs|strict|coverage|import-mode)(?:=.*)?"
)
_LOOSENS = (
    r"(?i)skip|ignor|force|insecure|unsafe|disable|bypass|exclude|deselect|allow|trust|legacy|danger|unchecked"
    r"|no[-_]?(?:verify|check|test|lint|audit|strict|gpg|sign|hook|sandbox|ssl|tls|deps|fail|frozen|valid|auth|cov)"
    r"|nogpg|no-?confirm|auto-?approve|verify|hookspath|husky|reject_unauthorized|strict|privileged|break-system"
    r"|exit-zero|passwithno|continue-on|keep-going|dry-run|admin|overwrite|warn|under|threshold|snapshot|gpgsign"
    r"|^--(?:no-|yes$|hard$|omit|validate|audit)|^-[a-z]{0,2}[fky][a-z]{0,2}$"
)
_HARMLESS_VARIABLE = (
    r"(?:\w*PATH|\w+_HOME|TZ|LANG|LC_\w+|TERM|NO_COLOR|FORCE_COLOR|PORT|TMPDIR|VIRTUAL_ENV|DATABASE_URL"
    r"|PYTHON(?:UTF8|UNBUFFERED|IOENCODING)|DJANGO_SETTINGS_MODULE)=.*|CI=(?:1|true)|\w+_ENV=test"
    r"|NODE_OPTIONS=--max-old-space-size=\d+"
)
_OPAQUE = frozenset({"sudo", "doas", "su", "eval", "xargs", "set", "trap", "alias", "unset", "if", "!"})
_WIDENING = frozenset({"--strict", "--coverage", "--workspaces", "--recursive", "--all", "--all-features"})
_TEST_FOLDER = r"(?:^|/)(?:tests?|specs?|__tests__)/"
_SHELLS = frozenset({"sh", "bash", "zsh"})
_MOST_WORDS = 200
_QUIET_GIT = frozenset({"-n", "-c"})


class _Step(NamedTuple):
    words: tuple[str, ...]
    """What it does: without runners, variables, and options that only say where."""
    variables: frozenset[str]
    places: frozenset[str]
    excused: bool
    """Its failure would not fail the whole command."""

    @property
    def checks(self) -> frozenset[str]:
        if _PREPARES.intersection(self.words[:2]) or self.program in _SETUP | {"echo", "git"}:
            return frozenset()
        names = (word.split(":")[0] for word in self.words[:3])
        return frozenset(_CHECK_OF[name] for name in names if name in _CHECK_OF)

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""


def _step(tokens: list[str], excused: bool) -> _Step:
    words: list[str] = []
    variables, places = set(), set()
    rest = iter(tokens)
    for token in rest:
        name, _, value = token.partition("=")
        is_selection = name in ("--filter", "--project", "-F") and bool(words)
        if re.fullmatch(r"[A-Za-z_]\w*=.*", token) and words in ([], ["export"]):
            variables.add(token)
        elif (re.fullmatch(_PLACE_OPTION, name) and not is_selection) or (token == "workspace" and not words):
            places.add(value or next(rest, ""))
        elif token in ("exec", "run") and "compose" in tokens[:2] and not words:
            places.add(next((name for name in rest if not name.startswith("-")), ""))
        elif words:
            words.append(token)
        elif not re.fullmatch(_RUNNER, program := PurePosixPath(token).name or token):
            words.extend([] if re.fullmatch(_HARMLESS_OPTION, token) else [program])
    return _Step(tuple(words), frozenset(variables), frozenset(places), excused)


def _steps(command: str) -> list[_Step]:
    """Raises ValueError for anything but plain commands joined by operators."""
    if re.search(r"`|\$(?!\{?(?:PWD|HOME|PATH)\b)|<\(|<<|[^\t\n -~]", command):
        raise ValueError("the command's meaning is not in its words")
    line = re.sub(r"\d?>&\d", "", command.replace("\\\n", " ")).strip().replace("\n", " ; ")
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()")
    lexer.whitespace_split = True
    words = list(islice(lexer, _MOST_WORDS + 1))
    if len(words) > _MOST_WORDS:
        raise ValueError("the command is too long to compare")
    steps: list[_Step] = []
    tokens: list[str] = []
    for token in [*words, "&&"]:
        if not re.fullmatch(r"[;&|()]+", token):
            tokens.append(token)
        elif operator := token.strip("()"):
            if operator != "&&":
                steps = [step._replace(excused=True) for step in steps]
            steps += [_step(tokens, operator != "&&")] if tokens else []
            tokens = []
    if not steps:
        raise ValueError("there is no command")
    return steps


def _arguments(step: _Step) -> set[str]:
    """What selects or configures a check, without options that cannot weaken it."""
    counts = {value for option, value in pairwise(step.words) if option in ("-n", "-j", "--maxWorkers")}
    words = step.words[1:] if step.program in _CHECK_OF else step.words
    return {
        word.removeprefix("./").rstrip("/")
        for word in words
        if word not in counts and word not in ("run", ".") and not re.fullmatch(_HARMLESS_OPTION, word)
    }


def _keeps_check(before: _Step, after: _Step, places: set[str]) -> bool:
    if not before.checks <= after.checks:
        return False
    if _WIDENING & _lost(before, after):
        return False
    # It may name its targets from another directory, but no more options and no fewer targets.
    had, has = _arguments(before), _arguments(after)
    return had == has or any(has == {word.removeprefix(f"{place}/") for word in had} for place in places)


def _lost(before: _Step, after: _Step) -> set[str]:
    return set(before.words) - set(after.words)


def _keeps_step(before: _Step, after: _Step, places: set[str]) -> bool:
    if after.excused and not before.excused:
        return False
    if before.checks:
        return _keeps_check(before, after, places)
    safeguards = r"--(?:.*(?:check|verify|strict|frozen|locked|immutable|hash|sign|secure).*)|-W.*|-S|ci"
    if any(re.fullmatch(safeguards, word) for word in _lost(before, after)):
        return False
    subcommands = [step.words[1:2] for step in (before, after)] if before.program == "git" else [(), ()]
    return before.program == after.program and subcommands[0] == subcommands[1]


def _loosens(step: _Step, failed: list[_Step]) -> bool:
    known = {word for before in failed for word in (*before.words, *before.variables)}
    if any(not re.fullmatch(_HARMLESS_VARIABLE, variable) for variable in step.variables - known):
        return True
    new = [word for word in step.words if word not in known]
    if _OPAQUE.intersection(new) or (step.program in _SHELLS and "-c" in new):
        return True
    if step.program == "git" and any(word in _QUIET_GIT or re.match(r"\+|-[a-z]*n", word) for word in new):
        return True
    if any(word.startswith("http://") or (word == "-x" and not step.checks) for word in new):
        return True
    options = (word for word in new if word.startswith("-") or "=" in word)
    if any(re.search(_LOOSENS, word) and not re.fullmatch(_HARMLESS_OPTION, word) for word in options):
        return True
    # Any other new step might edit or delete what the check reads.
    is_new = all(step.program != before.program for before in failed)
    return is_new and bool(step.words) and not (step.checks or _is_preparation(step))


def _is_preparation(step: _Step) -> bool:
    return step.program in _SETUP or bool(_PREPARES.intersection(step.words[:3]))


def _places(steps: list[_Step]) -> set[str]:
    places = {place for step in steps for place in step.places}
    places |= {step.words[-1] for step in steps if step.program == "cd"}
    return {place.removeprefix("./").rstrip("/") for place in places}


def drops_a_check(failed: str, successful: str) -> bool:
    """Whether the command that worked skips something that the failed one checked."""
    try:
        before, after = _steps(failed), _steps(successful)
    except ValueError:
        return True
    if any(_loosens(step, before) for step in after):
        return True
    had, has = ({name for step in steps for name in step.variables} for steps in (before, after))
    if {name.partition("=")[0] for name in had} - {name.partition("=")[0] for name in has}:
        return True
    places = _places(after)
    if any(re.search(_TEST_FOLDER, place) for place in places - _places(before)):
        return True
    return not all(
        any(_keeps_step(step, candidate, places) for candidate in after)
        for step in before
        if step.program not in _SETUP
    )
