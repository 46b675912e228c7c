"""Finds the sentences of an answer that say more than the memories behind it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memvouch.model.claims import Claim, Given, Problem
from memvouch.model.ids import cited_ids, is_id
from memvouch.model.vocabulary import CausalStatus, Kind
from memvouch.rules import citations
from memvouch.text.folding import fold, sentences

_ADVICE = {
    Problem.UNKNOWN_CITATION: "This run was never given that memory. Remove the citation, or recall it first.",
    Problem.UNCITED_RECALL: "Nothing that this run was given supports this. Cite a memory, or ask instead.",
    Problem.HISTORY_AS_PRESENT: "The memory tells of the past. Give its date, or check how things stand now.",
    Problem.UNESTABLISHED_CAUSE: "The cause was never established. Say what followed what, or call it a guess.",
    Problem.STALE_APPROVAL: "An earlier approval or exception does not carry over. Ask for a new one.",
}

# Patterns are for folded text.
_CITATION = rf"\[mem_[^\]\n]{{0,120}}\]|{citations.MARKS.pattern}"
_TOLD = (
    r"(?:mentioned|said|told|asked|requested|noted|explained|shared|indicated|discussed|agreed|stated|described"
    r"|talked|spoke|decided|confirmed|wanted|preferred|reported|brought up|pointed out|let (?:me|us) know)"
)
_EARLIER = (
    r"(?:last (?:time|week|month|year|call|chat|session|visit)|previously|before|earlier|in the past|once"
    r"|the other day|a while (?:ago|back)|\w+ ago|back in \w+|yesterday|on \d{1,2}\w{0,2} \w+)"
)
_RECALL = (
    rf"\b(?:(?:as|like) (?:you|we)(?:'ve|'d| have| had)? (?:\w+ly )?{_TOLD}"
    rf"|(?:you|we)(?:'ve|'d| have| had)? (?:previously|once|earlier|always) {_TOLD}"
    rf"|(?:you|we)(?:'ve|'d| have| had)? {_TOLD}(?=[^.]{{0,100}}\b{_EARLIER})"
    rf"|{_EARLIER},? (?:you|we)(?:'d| had)? (?:{_TOLD}|were)"
    r"|you(?:'ve|'d| have| had)? (?:told (?:me|us)|mentioned)|(?:i|we) (?:still |do )?(?:remember|recall)"
    r"|(?:our|your) (?:last|previous|earlier|prior|past) (?:conversation|chat|call|session|discussion|message)s?"
    r"|as (?:previously )?(?:discussed|agreed)|(?:my|our) (?:notes|memory|records) (?:say|show|indicate)s?"
    r"|(?:according to|from|based on) (?:my|our) (?:notes|memory|records)|from what i remember"
    r"|como (?:me |nos )?(?:mencion|dij|coment)\w+|recuerdo que|la ultima vez|wie (?:sie|du) [^.,]{0,40}"
    r"(?:erwahnt|gesagt)\w*|ich erinnere mich|letzte[sn] mal|comme (?:vous|tu) [^.,]{0,20}(?:dit|mentionne|indique)"
    r"|je me souviens|la derniere fois|soos (?:jy|u) [^.,]{0,30}(?:genoem|gese)|ek onthou|laas keer)"
)
_NO_RECALL = (
    r"\b(?:(?:not|n't|never|no) (?:\w+ ){0,3}(?:remember|recall|record|memory|notes?|access)|just (?:said|mentioned)"
    r"|(?:mentioned|said) above|if you(?:'ve| have)? (?:told|mentioned|said)|(?:'ll|will) remember)\b"
    r"|n't (?:\w+ ){0,3}(?:remember|recall|record|memory|notes?|access)"
)
_HEDGE = (
    r"\b(?:may|might|could|possibl[ey]|perhaps|maybe|probably|likely|suspect\w*|hypothesis|unclear|unknown|whether"
    r"|if|unconfirmed|guess|seems?|appears?|(?:not|never) (?:\w+ ){0,2}(?:established|confirmed|known|proven|sure"
    r"|clear|identified|mean)|still open|under investigation|let me (?:check|confirm|verify)|quizas?|vielleicht"
    r"|peut-etre|dalk)\b(?! \d)(?<!\d may)|n't (?:\w+ ){0,2}(?:established|confirmed|know|known|proven|sure|mean)"
)
_CAUSE = (
    r"\b(?:caus(?:ed|es|ing)|(?:the|root) cause|because|due to|(?:fixed|fixes|solved|solves|resolved|resolves|cured)"
    r"|will (?:fix|solve|resolve)|the (?:fix|culprit|reason|problem|issue) (?:is|was)|(?:is|was) the (?:fix|culprit"
    r"|reason|problem)|responsible for|to blame|at fault|led to|result(?:ed)? (?:of|from|in)|triggered|stem\w* from"
    r"|(?:that's|is|was) (?:why|what)|thanks to|broke|causad[oa]|verursacht|a cause|veroorsaak)\b"
)
_GRANT = (
    r"\b(?:approv\w+|waive[drs]*|authori[sz]\w+|sign(?:ed)?[- ]off|exception|exempt\w*|permission|goodwill"
    r"|courtesy|verified|cleared|granted|green light|go-ahead|refunded|discount|okayed|allowed|aprob\w+|genehmig\w+"
    r"|erlassen|approuv\w+|goedgekeur|kwytgeskeld)\b"
)
_CARRIES_OVER = (
    r"\b(?:already|again|still|so (?:i|we|you|it|this|the|there)|therefore|this time|as well|too|same|also|since"
    r"|before|like last|last time|no need|entitled|precedent|covers?|applies|stands|go(?:ing)? ahead|proceed\w*"
    r"|(?:is|are|'re|'s) (?:pre-?)?(?:approved|waived|authori[sz]ed|verified|cleared|exempt)|have (?:the )?"
    r"(?:approval|permission|sign-off)|always|de nuevo|otra vez|wieder|erneut|bereits|deja|a nouveau|weer|reeds)\b"
)
_ASKS_AFRESH = (
    r"\b(?:(?:new|fresh|another|separate) (?:approval|sign-off|authori[sz]ation|verification|request|review)"
    r"|one-(?:time|off)|(?<!no )(?<!not )(?<!n't )(?:needs?|requires?|have to|must) (?:\w+ ){0,4}(?:approv|verif|sign|"
    r"authori|ask|check|confirm)\w*|(?:i'll|will|let me|can) (?:ask|request|check)|(?:cannot|can't|unable to) \w+"
    r"|no longer|expired)\b|(?:not|n't) (?:\w+ ){0,2}(?:apply|carry|cover|guarantee|promise|extend|mean|valid)"
)
_PRESENT = r"\b(?:is|are|am|has|have|remains?|keeps|lives?|works?|uses?|runs?)\b(?! been| had)|'re\b|\bit's\b"
_NOW = r"\b(?:currently|right now|now|still|at the moment|at present|today|these days|remains?|ongoing)\b"
_DATED = (
    r"\b(?:was|were|had|did|ago|last|earlier|previous\w*|back in|at the time|as of|then|yesterday|used to|said"
    r"|mentioned|told|reported|asked|(?:19|20)\d\d"
    r"|(?:on|in) (?:\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*)\b"
)
_CLAUSE_BREAK = r"[,;:]| (?:so|and|but|because) "
_CHECKED_NOW = (
    r"\b(?:just (?:checked|confirmed|ran|looked)|(?:i|we)(?:'ve| have)? (?:checked|confirmed)|live|shows)\b"
)
_COMMON = frozenset(
    """
    the and but for with that this these those you your yours our ours her his its their they them she him was were
    are has have had been being will would can could should not from into about after before again also too still
    now then than there here when what which who how why all any some one out off per via just very more last time
    like mentioned said told asked noted discussed remember recall previously earlier previous conversation call
    chat user customer please thanks let know want wants wanted prefer prefers preferred since because currently
    ill ive get got does did use today week month year day ago send make going
    """.split()  # noqa: SIM905
)


class _Memory(NamedTuple):
    given: Given
    plain: str
    topics: frozenset[str]


def _topics(plain: str) -> frozenset[str]:
    """The first letters of the words that carry meaning: a stem that serves any of the languages."""
    words = re.findall(r"\w{3,}|\d+", plain.replace("'", ""))
    stems = (re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", word) for word in words if word not in _COMMON)
    return frozenset(stem[:5] for stem in stems)


def _closest(memories: list[_Memory], topics: frozenset[str], cited: list[str], least: int) -> _Memory | None:
    """The memory that a sentence rests on: one that it cites, else the one that shares most words with it."""
    scored = [(memory.given.id in cited, len(memory.topics & topics), memory) for memory in memories]
    is_cited, shared, memory = max(scored, key=lambda row: row[:2], default=(False, 0, None))
    return memory if is_cited or shared >= least else None


def _problems(
    plain: str, context: str, cited: list[str], memories: list[_Memory]
) -> Iterator[tuple[Problem, str | None]]:
    topics = _topics(plain)
    if re.search(_RECALL, plain) and not re.search(_NO_RECALL, plain):
        recalled = _topics(re.sub(_RECALL, " ", plain))
        supported = _closest(memories, recalled, [], 1 + (len(recalled) > 7)) if recalled else memories
        # An unknown citation is reported by itself; a known one may support a paraphrase, but not any subject.
        if not supported and (
            not cited or (len(recalled) > 2 and cited[0] in {m.given.id for m in memories})
        ):
            yield Problem.UNCITED_RECALL, None
    if plain.endswith("?"):
        return

    history = [m for m in memories if m.given.is_history or m.given.kind in (Kind.EPISODE, Kind.MESSAGE)]
    if re.search(_CARRIES_OVER, plain) and not re.search(_ASKS_AFRESH, context):
        grants = [memory for memory in history if re.search(_GRANT, memory.plain)]
        names_grant = re.search(_GRANT, plain)
        if grant := _closest(grants, topics, cited if names_grant else [], 1 if names_grant else 3):
            yield Problem.STALE_APPROVAL, grant.given.id
            return
    if re.search(_HEDGE, plain):
        return

    if re.search(_CAUSE, plain):
        episodes = [m for m in memories if m.given.kind is Kind.EPISODE or m.given.causal_status]
        episode = _closest(episodes, topics, cited, 2)
        if episode and episode.given.causal_status is not CausalStatus.ESTABLISHED:
            yield Problem.UNESTABLISHED_CAUSE, episode.given.id
            return

    if not re.search(_CHECKED_NOW, plain) and (re.search(_NOW, plain) or not re.search(_DATED, plain)):
        for clause in re.split(_CLAUSE_BREAK, plain):
            source = _restated(clause, memories, cited)
            if source and source in history:
                yield Problem.HISTORY_AS_PRESENT, source.given.id
                return


def _restated(clause: str, memories: list[_Memory], cited: list[str]) -> _Memory | None:
    """The memory that a clause in the present tense repeats."""
    topics = _topics(clause)
    if not topics or not re.search(_PRESENT, clause):
        return None
    if re.search(_NOW, clause):
        return _closest(memories, topics, cited, min(2, len(topics)))
    return _closest(memories, topics, [], len(topics) * 3 // 5 + 1)


def _sentences(answer: str) -> list[str]:
    """Split an answer so that a citation after a full stop stays with the sentence before it."""
    parts: list[str] = []
    for line in answer.splitlines():
        for at, part in enumerate(sentences(line)):
            if at and (marks := citations.MARKS.match(part)):
                parts[-1] += f" {marks[0]}"
                part = part[marks.end() :].strip()
            parts += filter(None, re.split(r"(?<=\]) (?=[A-Z])(?<!^\[\d\] )(?<!^\[\d\d\] )", part))
    return parts


def find_claims(answer: str, given: Sequence[Given], numbered: Mapping[int, str | None] = {}) -> list[Claim]:
    """The sentences of `answer` that cite, recall or conclude what `given` does not support, in order.

    Args:
        numbered: For each short citation in it, the id of the memory, or None if the run has no such number.
    """
    memories = [_Memory(memory, plain := fold(memory.text), _topics(plain)) for memory in given]
    known = {memory.id for memory in given}
    parts = _sentences(answer)
    plains = [re.sub(_CITATION, "", fold(part)).strip() for part in parts]
    claims = []
    for position, (sentence, plain) in enumerate(zip(parts, plains, strict=True)):
        numbers = [number for number in citations.numbers_in(sentence) if number in numbered]
        cited = list(dict.fromkeys([*cited_ids(sentence), *(numbered[n] or f"[{n}]" for n in numbers)]))
        found: list[tuple[Problem, str | None]]
        found = [(Problem.UNKNOWN_CITATION, id if is_id(id) else None) for id in cited if id not in known]
        found += _problems(plain, " ".join(plains[position : position + 2]), cited, memories)
        claims += [Claim(problem, sentence, source, _ADVICE[problem]) for problem, source in found]
    return claims
