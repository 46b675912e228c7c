"""A sample for a person to judge, and what their answers say of the whole."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from memvouch.audit.results import Audited
from memvouch.rules.statistics import wilson_interval

ANSWERS = {"y": "yes", "n": "no", "?": "unknown"}


def sample(entries: Sequence[Audited], size: int) -> list[Audited]:
    """Chosen by hash, so it is as fair as a random draw and the same next time. The worst come first."""
    drawn = sorted(
        range(len(entries)), key=lambda at: hashlib.sha256(entries[at].fingerprint.encode()).digest()
    )
    return [entries[at] for at in sorted(drawn[:size])]


def conclusion(judged: Sequence[Sequence[str]], population: int) -> list[str]:
    """`judged` has a person's three answers for each entry."""
    if not judged:
        return ["No entry was judged."]
    count = len(judged)
    sound = sum(set(answers) == {"yes"} for answers in judged)
    yes = [Counter(column)["yes"] for column in zip(*judged, strict=True)]
    lines = [
        f"Of {count} judged: {yes[0]} traceable, {yes[1]} limited to where they were learned, {yes[2]} still true.",
        f"{sound} of {count} passed all three questions.",
    ]
    if count < population:
        low, high = wilson_interval(sound, count, 0.95)
        lines.append(f"Of all {population:,} entries, probably {low:.0%} to {high:.0%} would (95% interval).")
    return lines
