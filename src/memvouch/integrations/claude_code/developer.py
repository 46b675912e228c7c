"""What a developer typed or committed is their word, in a store that is theirs alone."""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress

from memvouch.api.links import EmbeddedLink
from memvouch.api.methods import link_of
from memvouch.api.store import Store
from memvouch.audit.history import PROSE, GitFailed, Repository
from memvouch.integrations.claude_code.handover import Handover
from memvouch.integrations.claude_code.project import Project
from memvouch.model.errors import Forbidden

log = logging.getLogger("memvouch")

_FOLLOWED = "followed commit"
_SAME_RULES = "commits with the same rules"
_SOME_WAIT = "rules of an agent wait"
_WITH_A_PERSON = ("cli", "claude-vscode", "claude-desktop")
"""Under `claude -p`, an SDK or a CI action, a program writes the prompt, often from a stranger's text."""


def name_of(store: Store, project: Project) -> str | None:
    """Give the name of whoever types this session's prompts, or None if their word cannot release a rule."""
    from memvouch.audit.committed import as_name

    link = link_of(store)
    is_attended = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") in _WITH_A_PERSON
    if not (is_attended and isinstance(link, EmbeddedLink) and _works_alone(store)):
        return None
    with suppress(GitFailed):
        return as_name(Repository(project.root).user()) or link.caller.name
    return link.caller.name


def follow_commits(
    store: Store, project: Project, scope: Mapping[str, str], *, mid_session: bool = False
) -> int:
    """Bring in the rules that were committed and end those that were removed, if HEAD has moved or a day has passed.

    It is the first worktree's HEAD, so that sessions on other branches do not undo one another. Mid-session, a
    prompt waits for this only after a commit that may have changed a rule.

    Returns:
        How many rules it left out because an agent committed them. While there are any, each start looks again,
        since an import takes them in and does not move HEAD.
    """
    root = project.main if (project.main / ".git").exists() else project.root
    if not ((root / ".git").exists() and _works_alone(store)):
        return 0
    handover, repository = Handover(project.home), Repository(root)
    try:
        followed = None if not mid_session and handover.take(_SOME_WAIT) else handover.read(_FOLLOWED)
        if repository.head in (None, followed):
            return 0
        if mid_session and not (followed and _may_have_other_rules(repository, followed, handover)):
            return 0
        from memvouch.audit import importing

        # First, so that a repository which is too slow to read does not hold up every session.
        with suppress(OSError):
            handover.leave(_FOLLOWED, repository.head)
        is_whole, by_an_agent = importing.follow(store, repository, scope)
        if not is_whole:
            handover.take(_FOLLOWED)
        if by_an_agent:
            with suppress(OSError):
                handover.leave(_SOME_WAIT, True)
        return by_an_agent
    except (GitFailed, Forbidden) as error:
        log.warning("The rules committed to %s were not read: %s", root, error)
        return 0


def _may_have_other_rules(repository: Repository, followed: str, handover: Handover) -> bool:
    """Compare each pair of commits once, and not at every prompt."""
    if handover.read(_SAME_RULES) == [followed, repository.head]:
        return False
    if any(map(PROSE.search, repository.changed_since(followed))):
        return True
    with suppress(OSError):
        handover.leave(_SAME_RULES, [followed, repository.head])
    return False


def _works_alone(store: Store) -> bool:
    """In a team's store, one member's prompts and checkout speak for nobody else."""
    return isinstance(link_of(store), EmbeddedLink) and store.policy.get().profile == "solo"
