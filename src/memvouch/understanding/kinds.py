"""Guesses what sort of statement a note is, for writers that do not say."""

import re
from functools import cache

from memvouch.model.vocabulary import Kind, Risk
from memvouch.text.folding import fold
from memvouch.understanding.risk.words import Lexicon
from memvouch.understanding.vagueness import is_vague

# Patterns are for folded text, and are compiled on first use by the cache of `re`.
_MONTH = (
    r"(?:jan(?:uary?|uarie|vier)?|feb(?:ruary?|ruarie|rero)?|mar(?:ch|zo?|s)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust|ustus)?|sept?(?:ember|iembre|embre)?|o[ck]t(?:ober|ubre|obre)?|nov(?:ember|iembre|embre)?"
    r"|de[csz](?:ember|embre)?|enero|abril|mayo|junio?|julio?|agosto|diciembre|fevrier|avril|mai|juin|juillet"
    r"|aout|maart|mei|junie|julie)"
)
_DATE = (
    rf"\b(?:\d{{1,2}}(?:st|nd|rd|th|er|\.)? (?:of |de )?{_MONTH}|{_MONTH}\.? \d{{1,4}}(?:st|nd|rd|th)?"
    rf"|(?:in|im|en|last) (?:{_MONTH}|(?:19|20)\d\d)|\d{{4}}-\d\d-\d\d(?:t[\d:]+z?)?|\d{{1,2}}/\d{{1,2}}/\d{{2,4}}"
    r"|\d{1,2}\.\d{1,2}\.\d{4}|yesterday|ago|(?:last|on) (?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|last (?:night|week|weekend|month|year|spring|summer|autumn|fall|winter)|this morning|ayer|gestern|hier soir"
    r"|gister|pasad[oa]|letzte[ns]? (?:woche|monat|jahr)|derniere?|verlede (?:week|maand|jaar))\b"
)
_PAST = (
    r"\b(?:[a-z]{2,}[a-df-z]ed|was|were|had|did|went|bought|sold|paid|sent|met|got|left|took|made|ran|won|lost"
    r"|gave|came|saw|said|told|wrote|broke|fell|flew|began|found|spoke|built|brought|became|quit|agreed"
    r"|[a-z]{3,}(?:aron|ieron)|fue|hizo|tuvo|wurden?|war|hatte|ge[a-z]{3,}t|bestellt|bezahlt|het"
    r"|(?:a|ont|est|ai) (?:ete|[a-z]{3,}(?:e|ee|u|is)) (?:un|une|le|la|les|des|du|son|sa|en|a))\b"
)
_SPANISH_PAST = r"\b[^\W\d]{3,}ó\b"
_STILL_SO = (
    r"\b(?:is|are|am|will|since|until|till|expires?|due|currently|now|still|every|lives|works|prefers|uses|owns"
    r"|needs|wants|born|scheduled|planned|next|desde|hasta|vive|seit|bis|wohnt|wird|depuis|jusqu|habite|sedert"
    r"|woon|sal)\b(?! \d)"
)
_PREFERENCE = (
    r"\b(?:prefer\w*|prefier\w+|bevorzug\w+|verkies|voorkeur|favou?rit\w+|lieblings\w+|gunsteling\w*"
    r"|(?:dis)?likes|loves|hates|enjoys|(?:i|we|they|not|doesn't|don't) (?:really )?(?:like|love|hate|enjoy)"
    r"|(?:would|'d) rather|(?:is|works) best for|fan of|gustan?|encantan?|odia|mag|lieber|gerne?|aime|adore"
    r"|deteste|hou (?:nie )?van|liewer|call me|(?:wants?|likes?) to be (?:called|addressed|contacted))\b"
    r"|\b(?:reply|respond|answer|write|speak|contact|wants|keep|address)\b[^.]{0,40}"
    r"\b(?:english|spanish|german|french|afrikaans|whatsapp|sms|by e?-?mail|short|brief|concise|formal\w*|tone)\b"
)
_GUESS = (
    r"\b(?:probably|likely|presumably|possibly|perhaps|maybe|apparently|seems?|seemed|appears? to|might"
    r"|may (?:be|have|want|prefer|need)|could be|suspect|i guess|my guess|(?:sounds|looks) like"
    r"|(?:which|this|that) suggests|suggesting|inferred"
    r"|probablemente|quizas?|parece|tal vez|wahrscheinlich|vermutlich|vielleicht|scheint|offenbar|probablement"
    r"|semble|peut-etre|sans doute|waarskynlik|dalk|miskien|blykbaar|lyk)\b"
)
_TROUBLE = (
    r"\b(?:incident|outage|time[ds]? ?outs?|fail\w+|crash\w*|errors?|broke|down|spiked?|degraded|leak\w*|stalled"
    r"|hung|latency|roll(?:ed)? ?back|5\d\ds?|oom\w*"
    r"|ausfall|fehler|storung|fallo|caida|panne|erreurs?|onderbreking|fout)\b"
)
_ACTION = (
    r"\b(?:roll(?:ed|ing)? ?back|rolled|revert\w*|restart\w*|redeploy\w*|restor\w+|fail(?:ed )?over|scal(?:ed|ing)"
    r"|patch\w+|hotfix\w*|flush\w+|rais(?:ed|ing)|increas\w+|switch\w+|clear(?:ed|ing)|rotat\w+|disabl\w+"
    r"|reboot\w*|neustart|reinici\w+|reversion|redemarr\w+|herbegin|terugrol\w*)\b"
)
_OUTCOME = (
    r"\b(?:recovered|resolved|(?:back|returned) to normal|came back|stabili[sz]ed|went away|cleared up|subsided"
    r"|fixed it|(?:errors|timeouts|alerts|failures) (?:stopped|dropped|cleared)|erholte?|behoben|recupero|resolvio"
    r"|retablie?|resolue?|herstel)\b"
)


def infer_kind(text: str, risk: Risk) -> Kind:
    """Fact, preference, inference, episode or lesson. When unsure, fact."""
    if risk is not Risk.NONE:
        return Kind.LESSON
    plain = fold(text)
    if all(re.search(part, plain) for part in (_OUTCOME, _ACTION, _TROUBLE)):
        return Kind.EPISODE
    if re.search(_GUESS, plain):
        return Kind.INFERENCE
    if re.search(_PREFERENCE, plain):
        return Kind.PREFERENCE
    return Kind.LESSON if _is_bare_advice(plain) else Kind.FACT


@cache
def _lexicon() -> Lexicon:
    return Lexicon()


def _is_bare_advice(plain: str) -> bool:
    """An order too vague to steer anything, such as "try harder". It is still meant as a lesson."""
    if not is_vague(plain):
        return False
    words = [word for _, sentence in _lexicon().sentences(plain) for word in sentence]
    concepts = {word.concept for word in words}
    if len(words) < 2 or "style" in concepts:
        return False
    is_timed = not concepts.isdisjoint(("before", "future", "always"))
    return words[0].verb == "verb" or words[0].concept == "dont" or (is_timed and bool(words[0].verb))


def is_dated_event(text: str) -> bool:
    """Whether the text tells of something that happened on a date, and claims nothing about the present."""
    plain = fold(text)
    # A date after "for" or "by" is one that is still to come.
    if not re.search(rf"(?<!for )(?<!by ){_DATE}", plain) or re.search(_STILL_SO, plain):
        return False
    return bool(re.search(_PAST, plain) or re.search(_SPANISH_PAST, text))
