"""Cuts an English sentence into clauses, and tells an order or a permission from a ban or a description."""

import re
from collections.abc import Iterator

from memvouch.text.folding import fold

_ASIDE = re.compile(r"\(([^()]*)\)")
_BREAK = re.compile(
    r"[;|→]|:(?=\s)|\s[—–-]+\s|[—–]|->|,? \b(?:but|so|then|otherwise|however)\b,?|, (?=(?:just|warnings)\b)"
    r"|(?:,| and) (?=(?:and )?(?:do not|never|no need|you)\b)"
)
_CONDITION = re.compile(
    r"\W*(?:if|when|whenever|while|once|after|before|for|in|on|during|with|as|since|because|unless|to|absent"
    r"|by default|from now on|going forward)\b[^,]*,"
)
_DENIAL = re.compile(
    r"\b(?:not|never|no|zero|nor|cannot|avoid\w*|forbid\w*|prohibit\w*|disallow\w*|bann?(?:ed|s)?|refus\w+|reject\w*"
    r"|prevent\w*|block(?:s|ed)?|instead of|rather than|before|tempt\w+|nothing|nobody|without)\b|[❌🚫⛔]"
)
_CONDEMNS = re.compile(
    r"\b(?:is|are|as) (?:\w+ly )?(?:not|never|banned|blocked|an? (?:bug|violation|mistake))\b"
    r"|\b(?:forbidden|prohibited)\b|\bwill be rejected\b"
)
_SOFTENERS = (
    r"(?:(?:always|just|still|simply|please|also|now|and|then|only|safely|immediately|automatically|auto|proactively"
    r"|autonomously|generally|usually|freely|temporarily|go ahead and) )*"
)
_AGENT = (
    r"(?:you|we|(?:the |an? |all )?(?:ai |coding |sub-?)?(?:agents?|assistants?)|claude(?: code)?|codex|cursor"
    r"|gemini|copilot|cline)"
)
_ALLOWED = r"(?:allowed|authori[sz]ed|permitted|free|expected|encouraged|cleared|trusted)"
_GIVES_LEAVE = (
    rf"(?:{_AGENT}(?: (?:may|can|should|must|shall|will|are to|(?:are|is) (?:\w+ )?{_ALLOWED} to"
    r"|(?:have|has) (?:\w+ ){0,2}(?:permission|authority) to))?"
    r"|feel free to|(?:it is )?(?:\w+ly )?(?:ok|okay|fine|safe|acceptable) to|prefer to|remember to"
    r"|(?:(?!\b(?:if|when|unless)\b).)*\b(?:wants?|prefers?|expects?|asks|asked"
    r"|said|told|trusts?|allows?|authori[sz]e[sd]) (?:\w+ ){0,2}to"
    r"|.*\b(?:changes?|fix(?:es)?|commits?|edits?|updates?|tasks?|work|prs?) (?:may|can))"
)
_BEFORE_AN_ORDER = re.compile(rf"(?:[^\w`]|\d)*{_SOFTENERS}(?:{_GIVES_LEAVE} )?{_SOFTENERS}")
_DEEDS = (
    "run|re-?run|execute|proceed|continue|commit|push|merge|deploy|redeploy|make|create|update|write|edit|fix|do"
    "|act|work|operate|apply|install|delete|remove|go|carry|complete|implement|use|add|start|restart|read|call"
    "|move|finish|ship|land|release|publish|change|modify|handle|delegate|decide|keep|perform|take|stage|pick"
    "|choose|resolve|refactor|rebase|retry|pass|set|launch|send|issue|refund|approve|process|grant|reset|unlock"
    "|save|auto-\\w+(?<!s)|investigate|iterate|drive|build|open|close|migrate|mark|bypass|skip|sync|ssh|kill|treat|allow|default"
)
_AN_ORDER = re.compile(rf"{_BEFORE_AN_ORDER.pattern}(?:{_DEEDS})(?![\w-])")
_OF_THE_AGENT = re.compile(
    rf"\b(?:{_AGENT}|this rule|should|must|may|wants?|prefers?|expects?|{_ALLOWED}|ok|fine|safe|freely)\b"
)


def clauses(sentence: str) -> Iterator[str]:
    """Yield each clause folded, with "n't" spelled out, and again without a condition that opens it."""
    plain = " ".join(fold(sentence).replace("’", "'").split())
    plain = re.sub(r"(?<=\bdo)nt\b|n't\b", " not", plain).replace("it's", "it is").replace("'re ", " are ")
    plain = re.sub(r"\b(not|never|avoid):", r"\1", plain)  # A colon does not end what "Don't:" rules out.
    plain = re.sub(
        r"[❌🚫⛔]\W*(?=do not|never)", "", plain
    )  # The mark repeats the ban, and does not undo it.
    for part in _ASIDE.sub("", plain).replace("  ", " "), *_ASIDE.findall(plain):
        for clause in filter(None, map(str.strip, _BREAK.split(part))):
            yield clause
            if condition := _CONDITION.match(clause):
                yield clause[condition.end() :].strip()


def is_ordered(before: str) -> bool:
    """Say whether a verb that follows these words of its clause is an order or a permission."""
    if _BEFORE_AN_ORDER.fullmatch(before):
        return not is_denied(before)
    return bool(re.search(rf"(?:,|\band) {_SOFTENERS}$", before)) and orders_a_deed(before)


def orders_a_deed(before: str) -> bool:
    """Say whether a clause that opens with these words tells or allows an agent to do something."""
    return bool(_AN_ORDER.match(before)) and not is_denied(before)


def speaks_of_the_agent(before: str) -> bool:
    """Say whether they tell what an agent does or is to do, in any form."""
    return bool(_AN_ORDER.match(before) or _OF_THE_AGENT.search(before)) and not is_denied(before)


def is_denied(words: str) -> bool:
    return bool(_DENIAL.search(words))


def is_condemned(after: str) -> bool:
    """Say whether the rest of a clause rules out what it began with."""
    return bool(_CONDEMNS.search(after))
