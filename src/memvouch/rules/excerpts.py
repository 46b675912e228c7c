"""The passage of a long text that matters to a request: whole sentences, with what could change their meaning."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

from memvouch.model.memory import Record
from memvouch.model.vocabulary import Kind, Risk
from memvouch.rules import life
from memvouch.text.folding import sentences
from memvouch.text.patterns import regex
from memvouch.text.terms import analyse, content_terms

GAP = "…"
_LEAST_CHARS = 400
_WHOLE_CHARS = 1_500
"""A text up to this long is given whole, if the budget has room for it."""
_UNMATCHED_CHARS = 6_000
"""If no sentence can be told from the others, a text up to this long is given whole."""
_PASSAGE_CHARS = 1_200
_SHORT_CHARS = 40
_QUALIFIERS = 3
_LEAD_SOUGHT = 200
_BLOCK_OF_CODE = regex(r"^ {0,3}(```|~~~).*?^ {0,3}\1", re.DOTALL | re.MULTILINE)
_LIST_ENTRY = regex(r"[ \t]*(?:[-*+•|>]|\d+[.)])")
_HEADING = regex(r"#{1,6} .*|\*\*[^*]+\*\*:?")
_TAKES_BACK = regex(
    r"\W*(?:but|however|actually|although|though|except|unless|only|yet|instead|wait|no|not|never|sorry|correction"
    r"|update|edit|scratch|ignore|just kidding|that|this|it|pero|sin embargo|aber|doch|jedoch|mais|sauf|mas|ma|но"
    r"|однако)\b|\W*(?:但|不过|可是|でも|しかし|ただし|하지만)",
    re.IGNORECASE,
)

Span = tuple[int, int]


def may_be_cut(record: Record, room: int | None) -> bool:
    """Only a long turn or chunk. What a person approved, or what steers, holds only as a whole."""
    content = record.content
    return (
        len(content.text) > min(_WHOLE_CHARS, max(room or _WHOLE_CHARS, _LEAST_CHARS))
        and content.kind in (Kind.MESSAGE, Kind.DOCUMENT)
        and content.key is None
        and content.risk is Risk.NONE
        and not (record.reviewed or content.standing or life.steers(content))
    )


def passage(
    text: str,
    request: str,
    *,
    needed: Iterable[Span] = (),
    asked: Iterable[Span] = (),
    alike: Span | None = None,
    room: int | None = None,
) -> str:
    """Give the sentences of a text that matter, with `GAP` where others are left out.

    Args:
        needed: What must be in it, such as a value that outdates another.
        asked: What was read as an answer to the request, whatever its words.
        alike: What is nearest to the request in meaning. It comes after the two sentences with most of its words.
        room: The most characters that the budget can give one text.
    """
    parts, most = _Parts(text), min(_PASSAGE_CHARS, room or _PASSAGE_CHARS)
    chosen = {at for span in needed for hit in parts.within(span) for at in parts.around(hit)}
    hits, matching = [hit for span in asked for hit in parts.within(span)], parts.matching(request)
    hits += [*matching[:2], *(parts.within(alike) if alike else ()), *matching[2:]]
    if not chosen and not hits:
        if len(text) <= min(_UNMATCHED_CHARS, room or _UNMATCHED_CHARS):
            return text
        hits = list(range(len(parts.spans)))
    size = parts.size(chosen)
    for place, hit in enumerate(hits):
        if place and size >= most:
            break
        more = parts.around(hit) - chosen
        if not place or size + parts.size(more) <= most:
            chosen, size = chosen | more, size + parts.size(more)
    # Room that is left goes to what follows, since an answer often follows the words that name its subject.
    at = (hits[0] if hits else min(chosen)) + 1
    while at < len(parts.spans) and size + parts.size(more := parts.around(at) - chosen) <= most // 2:
        chosen, size, at = chosen | more, size + parts.size(more), at + 1
    return parts.joined(sorted(chosen))


def places_of(values: Iterable[str], text: str) -> list[Span]:
    """Find where a text first and last has each of these values."""
    places = []
    for value in set(values):
        pattern = rf"(?<![0-9A-Za-z]){re.escape(value.removesuffix(GAP))}(?![0-9])"
        found = [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]
        places += found[:1] + found[-1:]
    return places


def is_of(excerpt: str, text: str) -> bool:
    """Say whether a text still has every piece of an excerpt."""
    return all(piece.strip() in text for piece in excerpt.split(GAP))


class _Parts:
    """A text's sentences. A block of code is one, unless it is as long as a log."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.spans: list[Span] = []
        at = 0
        blocks = [code.span() for code in _BLOCK_OF_CODE.finditer(text) if len(code[0]) <= _UNMATCHED_CHARS]
        for start, end in [*blocks, (len(text), len(text))]:
            for sentence in sentences(text[at:start]):
                at = text.index(sentence, at) + len(sentence)
                self.spans.append((at - len(sentence), at))
            self.spans += [(start, end)] if start < end else []
            at = end
        self._starts, self._ends = zip(*self.spans, strict=True)
        self._words = [text[start:end] for start, end in self.spans]
        headings = (at if _HEADING.fullmatch(words) else -1 for at, words in enumerate(self._words))
        self._heading = list(accumulate(headings, max))

    def within(self, span: Span) -> range:
        return range(bisect_right(self._ends, span[0]), bisect_left(self._starts, span[1]))

    def size(self, chosen: Iterable[int]) -> int:
        return sum(len(self._words[at]) + 1 for at in chosen)

    def matching(self, request: str) -> list[int]:
        """Rank the sentences by the request's words, the rarest counting most. The last of equals comes second."""
        wanted = set(content_terms(analyse(request)))
        found = [wanted.intersection(content_terms(analyse(words))) for words in self._words]
        counts = Counter(term for terms in found for term in terms)
        scores = {
            at: sum(math.log(1 + len(found) / counts[term]) for term in sorted(terms))
            for at, terms in enumerate(found)
            if terms
        }
        ranked = sorted(scores, key=lambda at: -scores[at])
        # A speaker who returns to a subject may be correcting it.
        latest = max((at for at in ranked if 2 * scores[at] >= scores[ranked[0]]), default=None)
        return ranked if latest is None else list(dict.fromkeys([ranked[0], latest, *ranked]))

    def around(self, hit: int) -> set[int]:
        """Give a sentence with its neighbours, what goes on to qualify it, and what introduces it."""
        first, last = max(hit - 1, 0), min(hit + 1, len(self.spans) - 1)
        for following in self._words[last + 1 : last + 1 + _QUALIFIERS]:
            if not _TAKES_BACK.match(following) and len(self._words[last]) > _SHORT_CHARS // 2:
                break
            last += 1
        found = {*range(first, last + 1), *self._lead(hit), *self._lead(first), self._heading[hit]}
        # A pasted blob says nothing about the sentence beside it.
        return {hit} | {at for at in found - {-1} if len(self._words[at]) <= _WHOLE_CHARS}

    def _lead(self, at: int) -> list[int]:
        """Find the lines that open the lists that a sentence is in, such as "Never use these:"."""
        found: list[int] = []
        for earlier in range(at - 1, max(at - _LEAD_SOUGHT, -1), -1):
            if not self._is_listed(earlier):
                opens = self._is_listed(earlier + 1) or self._words[earlier].endswith((":", "："))
                return [*found, earlier] if opens else found
            if self._words[earlier].rstrip("*").endswith((":", "：")) and not found:
                found.append(earlier)
        return found

    def _is_listed(self, at: int) -> bool:
        start, end = self.spans[at]
        line = self._text.rfind("\n", max(start - _PASSAGE_CHARS, 0), start) + 1
        is_a_short_line = line == start and end - start <= _SHORT_CHARS and self._text[end : end + 1] in "\n"
        opens = self._words[at].endswith((":", "："))
        return bool(_LIST_ENTRY.match(self._text, line)) or (is_a_short_line and not opens)

    def joined(self, chosen: Sequence[int]) -> str:
        runs: list[list[int]] = []
        for at in chosen:
            if runs and runs[-1][1] == at - 1:
                runs[-1][1] = at
            else:
                runs.append([at, at])
        pieces = [self._text[self._starts[first] : self._ends[last]] for first, last in runs]
        before, after = f"{GAP} " * (chosen[0] > 0), f" {GAP}" * (chosen[-1] < len(self.spans) - 1)
        return before + f" {GAP} ".join(pieces) + after
