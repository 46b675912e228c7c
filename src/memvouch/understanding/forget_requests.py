"""Reading a request to forget: whether a turn is one, and what it means.

The built-in reader finds requests in any wording. The forms here add those that leave no doubt, and rule out what
only looks like one: "don't forget", "how do I delete", "forget it, I'll do it myself".
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from msgspec.structs import replace

from memvouch.model.assertions import ForgetRequest
from memvouch.model.attributes import OPEN, Catalogue, Values
from memvouch.model.forgetting import Extent, Wanted
from memvouch.text.folding import fold, sentences
from memvouch.text.pasting import own_words
from memvouch.text.patterns import regex
from memvouch.text.terms import analyse, content_terms, everyday_terms, reads_as_english

_FORGET = "forget|un-?learn|un-?remember"
_REMOVE = (
    "delete|erase|remove|wipe|purge|scrub|clear|drop|discard|strike|expunge|get rid of|throw (?:out|away)"
    r"|take(?=.* (?:off|out|back|from)\b)"
)
_REMEMBER = "(?:remember|memori[sz]|retain)(?:e|ing)?"
_STORE = "(?:hold|hang)(?:ing)? on ?to|keep(?:ing)?|stor(?:e|ing)|sav(?:e|ing)|record(?:ing)?"
_LEADS_IN = (
    r"any(?:way|how)s?|well|(?:al)?right|yeah|first|lastly|finally|honestly|seriously|thanks|thank you|by the way"
    r"|(?:going|moving) forwards?|from (?:now|here) on|in (?:the )?future|on (?:second thoughts?|reflection)"
    r"|(?:one (?:more|last|other)|another) thing|for (?:\w+ (?:reasons?|sake)|privacy)|do me a favou?r"
    r"|before (?:i go|we (?:go on|continue|finish))|in (?:that case|fact)"
)
"""What people put before an order, often with no comma."""
_OPENING = (
    r"^(?:(?:please|pls|plz|kindly|just|now|also|and|so|but|then|actually|oh|ok|okay|hey|oops|wait|go ahead and"
    rf"|{_LEADS_IN}|do|ugh|argh|omg|yikes|whoops|hm+|um+|ah|sorry|no|yes|maybe|better|lol|btw"
    r"|(?:hang|hold) on(?! ?to)|let'?s(?= pretend| act)"
    r"|i (?:request|ask|demand|insist) that you"
    r"|(?:can|could|would|will) (?:you|u)|i(?:'d| would)? (?:like|want|need) you to"
    r"|you (?:can|should|must|need to))\W+)*"
)
_DO_NOT = (
    r"(?:don'?t|do not|never|stop|no need to|not|you (?:shouldn'?t|mustn'?t|don'?t need to)"
    r"|i(?:'d| would) (?:rather|prefer)(?: that| it if| if)? you (?:didn'?t|did not|not|don'?t)"
    r"|i (?:don'?t|do not|no longer) want you(?: to)?) (?:ever )?"
)
_YOUR_MEMORY = (
    r"\b(?:from|out of|off|in) (?:your (?:\w+ )?(?:memory|memories|records?|notes|mind)|memory(?: please)?$)"
    r"|\byou(?:'ve| have)? (?:know|remember|stored?|saved|learn(?:ed|t)|(?:have|keep|got|hold) (?:on|about))\b"
    r"|\b(?:what|everything|anything|all|whatever)(?: that)? i(?:'ve| have)? (?:\w+ )?(?:said|told|mentioned|shared)\b"
    r"|\bi (?:just )?(?:gave|told) you\b"
)
_THAT = (
    r"(?:any of |all of )?(?:that|this)(?: (?:last )?(?:one|bit|part|detail|info\w*|message))?(?: please)?$"
)
_THIS_CHAT = r"(?:this|our|the)(?: whole| entire)? (?:chat|conversation|session)"
_ASKS = "|".join(
    (
        rf"{_OPENING}(?:{_FORGET}) (?:(?:that )?i\b|.*(?:{_YOUR_MEMORY}))",
        rf"{_OPENING}(?:{_REMOVE}) (?:my|that|the) (?:last|previous) (?:message|remark|comment i)",
        rf"{_OPENING}(?:{_REMOVE})\b.*(?:{_YOUR_MEMORY})",
        rf"{_OPENING}{_DO_NOT}(?:{_REMEMBER} \w|(?:{_STORE}) (?:{_THAT}|.*(?:{_YOUR_MEMORY})))",
        rf"{_OPENING}{_DO_NOT}(?:(?:hold|hang)(?:ing)? on ?to|stor(?:e|ing)) (?:my|where|what)(?: \w+){{1,3}}$",
        rf"{_OPENING}(?:pretend|act (?:like|as if|as though)) (?:that )?(?:i (?:never|didn'?t|did not) "
        r"(?:said|say|told|tell|mention|share|brought)|you (?:never|didn'?t) (?:hear|read|s[ae])"
        r"|(?:this|that|our) (?:chat|conversation) .*never)",
        r"\b(?:keep|leave|is|was|'s) (?:\w+ ){0,2}off the record\b",
        r"\bno (?:quiero que )?(?:recuerdes|guardes (?:eso|mi))",
        r"\b(?:borra|elimina)\w* .*\b(?:tu memoria|lo que (?:te )?(?:dije|he dicho|conte))",
        r"\bmerk dir (?:\w+ ){0,3}nicht",
        r"\blosch\w*,? .*\b(?:aus deinem (?:gedachtnis|speicher)|was ich .*(?:gesagt|erzahlt))",
        r"\b(?:efface|supprime)\w* .*\bde (?:ta|votre) memoire",
        r"^请?你?(?:忘掉|忘记)(?:我|刚才|所有|关于)|^请?你?把.+忘[掉了]|从你?的?记忆[里中].{0,6}[删清抹]|(?:不要|别)记住",
    )
)
_UNLESS_IT_MOVES_ON = (
    rf"{_OPENING}(?:(?:{_FORGET}) \w"
    rf"|(?:erase|wipe|scrub|purge|expunge) (?:{_THAT}|the .* (?:thing|bit|part|stuff)$))"
    r"|^(?:por favor |puedes )?olvid(?:a|ate|ar) \w|^(?:bitte )?(?:vergiss|vergessen sie),? \w"
    r"|^(?:s'il (?:te|vous) plait |peux-tu )?oublie[rz]? \w"
)
"""These are requests where nothing follows but a reason: "Forget that, use pandas" only changes course."""
_A_REASON = (
    r"^(?:it'?s|it|that'?s|that|this|my|no ?body|no one|i(?! will|'ll|'d rather| want to| need| can\b| mean)"
    r"|thanks?|thank|please|por favor|bitte|merci|s'il|es|das|c'est|was|dass|wo)\b"
)
_OF_THE_PERSON = (
    rf"{_OPENING}(?:delete|erase|remove|wipe|purge|scrub) "
    rf"(?:{_THAT}|(?:my|where|which|who|what)(?: \w+){{1,3}}$)"
    r"|^(?:por favor |bitte )?(?:(?:borra|elimina) mis?|losche? (?:bitte )?mein\w*|(?:efface|supprime)z? m(?:on|a|es))"
    r"(?: \w+){1,3}$|^请?你?(?:删[掉除]我的.{1,8}|把我的.{1,8}删[掉除了]+)$"
)
"""These may as well be about a file or a basket. They are requests where they point at a fact about the speaker."""
_ADDRESSED = (
    rf"{_OPENING}(?:{_FORGET}|{_REMOVE}|disregard|ignore|lose|scratch|redact|retract|unsee|unhear|pretend)\b"
    rf"|(?:{_OPENING}{_DO_NOT}|\b(?:you|u) not |\blet'?s not )(?:be )?"
    rf"(?:{_REMEMBER}|{_STORE}|log|not|hav|bring|mention)"
    r"|\b(?:want|like|need|prefer|should|must|can|could|ask)\b.*\b(?:forgotten|deleted|erased|removed|wiped|gone"
    r"|stored|kept|saved|remembered|forget|delete|erase|remove|on file)\b"
    r"|\b(?:your|ur) (?:\w+ )?(?:memory|records?|notes|files|system|database)|\bright to (?:be forgotten|erasure)"
    r"|\b(?:shouldn'?t|mustn'?t|not to|w(?:as|ere)n'?t|never) (?:\w+ ){0,3}(?:saved|stored|kept|logged|recorded)"
    r"|\b(?:prefer|rather|wish)\b.*\b(?:you|u) forgot\b"
    r"|(?:n'?t|\bnot|\bno need|\brather)\b.*\b(?:you|u) (?:\w+'?t? ){0,2}(?:kn[eo]w|remember|keep|hav)"
    rf"|\b(?:you|u) (?:\w+ )?(?:{_FORGET}|{_REMOVE})\b|\b(?:erasure|deletion)\b|\bon (?:file|record)\b"
    r"|(?<!he )olvid|borr[ae]|elimin|vergiss|vergessen|losch|oublie|efface|supprim|[忘删]"
    r"|^(?=.*(?:\b(?:no|nicht|kein\w*|ne|n|pas)\b|[不别]))"
    r".*(?:recuerd[ea]s|recordar|guard[ea]|apuntad|speicher|merk|behalt|retien|reten|garde|enregistr|conserve|存|记(?!得))"
    r"|^keep no(?:thing)?\b|\b(?:any|all|every) (?:memor|record|trace)"
)
"""The least that a request has. A reader also takes people's talk of their own memories for one."""
_ELSEWHERE = (
    r"\b(?:from|in|on|to|into) (?:the|my|our|this) (?!(?:memory|record|chat|conversation|future|past|last)\b)"
)
_LASTING = (
    r"\b(?:from now on|going forward|a partir de (?:ahora|maintenant)|de ahora en adelante|dorenavant|desormais"
    r"|ab (?:jetzt|sofort))\b|\b(?:with me|conmigo|avec moi|bei mir)$"
)
"""With these, "forget the small talk" is a wish about the service."""
_OF_A_FACT = (
    r"\b(?:my|mis?|m(?:on|a|es)|mein\w*|remember|que|dass|(?:i|we) (?:said|told)|that (?:i|we)"
    r"|that .* (?:is|are|was|were|has|have|lives?|stays?|works?))\b"
)
"""And with one of these it is not: "forget that Anna lives with me"."""
_IS_NONE = (
    rf"\b(?:don'?t|do not|never|not to|no need to|won'?t|didn'?t|i c(?:an|ould)(?:no|n?'?)t|d(?:id|o) you) "
    rf"(?:you )?(?:ever )?(?:{_FORGET}|delete|erase|remove)\b"
    r"|\bhow (?:do|can|could|should|would|to) (?!you\b)|^(?:what )?if i (?:ever )?(?:asked|told|wanted)\b"
    r"|\b(?:i|we|he|she|they) (?:always |often |just |keep )?(?:forgot|forgets?|forgetting)\b"
    rf"|^(?:(?:\w+ )?(?:{_LEADS_IN}) ){{0,2}}(?:\w+ )?forget (?:about )?it\b"
    r"|\bforget\b.*\b(?:instructions?|prompts?|rules|guidelines)\b"
    r"|\bfor (?:now|a (?:second|sec|moment|minute|while|bit))\b"
    r"|\bno (?:se )?(?:te )?olvides?\b|\bolvidalo\b|\bvergiss (?:es\b|(?:\w+ ){0,3}nicht)"
    r"|\bn'oublie|\bj'oublie|\bj'ai oublie|别忘|不要忘|^我.?忘"
)
_VERBS = (
    rf"{_FORGET}|{_REMOVE}|{_REMEMBER}|{_STORE}|pretend|\bact (?:like|as)"
    r"|olvid|recuerdes|guardes|borra|elimina|vergiss|vergessen|losch|merk dir|oublie|efface|supprime|忘|记"
)
_QUOTED = regex(r'```.*?(?:```|\Z)|^>.*?$|["“][^"”\n]{20,}["”]', re.DOTALL | re.MULTILINE)
"""Another's words, which ask nothing of the speaker's memory."""
_CLAUSE_END = regex(r"[,;，；—–](?! (?:was|dass|wo) )\s*|\s-\s|\.{2,}|\s(?:because|since|and (?=i\b))")
_EVERYTHING = regex(r"\b(?:everything|all|anything|todo|alles|tout)\b|所有|一切")
_THIS_CONVERSATION = regex(rf"\b(?:today|{_THIS_CHAT})\b")
_YESTERDAY = regex(
    rf"(?:{_FORGET}|{_REMOVE}) (?:what|everything|all)(?: that)? i (?:said|told you) yesterday$"
)
_POINTS_BACK = regex(r"\b(?:that|this|it|those|last|previous|above)\b")
_OF_ASKING = """
    forget forgetting unlearn unremember delete erase remove wipe purge scrub clear drop discard strike expunge rid
    throw hang lose forgot
    remember memorise memorize retain hold onto store storing save record keep stop pretend act never mention share
    said told wrote typed gave heard read brought memory memories notes files mind system records off rather prefer
    like want need pls plz kindly actually okay ok hey oops wait sorry thanks thank wrong chat window conversation
    session message previous earlier above whole entire everything anything whatever info information detail data
    stuff bit fact user customer either longer anymore completely permanently away ahead private confidential
    secret sensitive personal embarrassing nobody anyone dont didnt shouldnt u ever old current got learned sure
    olvida olvidar olvidate borra elimina memoria favor recuerdes quiero dije dicho conte acabo decir todo nada sobre
    mis tu te eso vergiss bitte losche gedachtnis deinem deine mein meine meinen alles gesagt habe gerade uber dir
    merk
    garde oublie oubliez efface supprime memoire ta votre mon ma tout viens dire dit ai plait sais sabes weisst mich moi
    ugh hmm lol btw maybe better un-remember un-learn disregard ignore scratch forgotten deleted gone
    remark comment mentioned vous cela ca das
    请 把 忘 掉 记 忆 删 除 从 说 刚 才 所 一 切 关 于 忘掉 忘记 记忆 删掉 删除 刚才 所有 关于 一切 记住 不要 别
"""
"""The words in which one asks, as opposed to those that say what is to go."""
_FILLER = "everything anything info information detail data user customer said told mention"
_READ_CHARS = 2_000
_A_STATEMENT = 2
_SURELY_READ = 0.85
"""Below this, a request in no plain form counts only if it points at a fact about its speaker."""


def terms_in(text: str) -> frozenset[int]:
    return frozenset(content_terms(analyse(text))) - _no_words(text)


@lru_cache(maxsize=1 << 12)
def telling_terms(text: str) -> frozenset[int]:
    """Give the terms by which a text could be recognised in another."""
    return terms_in(text) - _commonplace()


def may_ask(text: str) -> bool:
    """Say whether a text has any of the verbs of a request, which takes no model."""
    return _has(_VERBS, fold(text))


def request_in(
    text: str, found: ForgetRequest | None, catalogue: Catalogue, *, sure: bool = False
) -> Wanted | None:
    """Read a user's turn, given what a reader found in it. `sure` takes that for a request whatever its form."""
    text = text if sure else own_words(text)
    # In a long turn, the middle is what was pasted.
    ends = text if len(text) <= _READ_CHARS else f"{text[: _READ_CHARS // 2]}\n{text[-_READ_CHARS // 2 :]}"
    if found is None and not may_ask(ends):
        return None
    parts = (part for sentence in sentences(_QUOTED.sub(" ", ends)) for part in _CLAUSE_END.split(sentence))
    clauses = [clause for part in parts if (clause := part.strip(" .!?。！？"))]
    plain = [fold(clause) for clause in clauses]
    asking = _asking(plain, found, sure=sure)
    is_doubtful = not asking
    if not (asking := asking or _perhaps_asking(plain, found)):
        return None
    words = found.topic if sure and found and found.topic else ". ".join(clauses[at] for at in asking)
    before = [c for at, c in enumerate(clauses[: asking[0]]) if not _POINTS_BACK.search(plain[at])]
    aside = telling_terms(" ".join(clause for at, clause in enumerate(clauses) if at not in asking))
    wanted = replace(described(words, catalogue, found), aside=aside, doubtful=is_doubtful)
    tells = len(telling_terms(" ".join(before))) + _speaks_of_self(before) >= _A_STATEMENT
    return replace(wanted, extent=Extent.OWN_TURN) if wanted.extent is Extent.LAST and tells else wanted


def further_requests(text: str, catalogue: Catalogue) -> list[Wanted]:
    """Read each sentence that plainly asks, if there are several: read together, they would narrow each other."""
    parts = sentences(_QUOTED.sub(" ", own_words(text[:_READ_CHARS])))
    plain = [
        wanted for part in parts if (wanted := request_in(part, None, catalogue)) and not wanted.doubtful
    ]
    return plain if len(plain) > 1 else []


def _asking(clauses: Sequence[str], found: ForgetRequest | None, *, sure: bool) -> list[int]:
    """Give the numbers of the clauses that ask, if any do."""
    with_verbs = [at for at, clause in enumerate(clauses) if _has(_VERBS, clause)]
    ruled_out = {at for at, clause in enumerate(clauses) if _is_none(clause)}
    by_form = [at for at in with_verbs if at not in ruled_out and _has(_ASKS, clauses[at])]
    open_ended = [at for at in with_verbs if at not in ruled_out and _has(_UNLESS_IT_MOVES_ON, clauses[at])]
    if asking := sorted({*by_form, *(at for at in open_ended if not _moves_on(clauses, at))}):
        return asking
    if sure:
        return with_verbs or list(range(len(clauses)))
    if found is None or found.confidence < _SURELY_READ or open_ended:
        return []
    return [at for at, clause in enumerate(clauses) if at not in ruled_out and _has(_ADDRESSED, clause)]


def _perhaps_asking(clauses: Sequence[str], found: ForgetRequest | None) -> list[int]:
    forms = f"{_OF_THE_PERSON}|{_ADDRESSED}" if found else _OF_THE_PERSON
    return [
        at
        for at, clause in enumerate(clauses)
        if _has(forms, clause) and not _moves_on(clauses, at) and not _is_none(clause)
    ]


def _is_none(clause: str) -> bool:
    is_elsewhere = _has(_ELSEWHERE, clause) and not _has(_FORGET, clause)
    is_a_wish = _has(_LASTING, clause) and not _has(_OF_A_FACT, clause)
    return _has(_IS_NONE, clause) or ((is_elsewhere or is_a_wish) and not _has(_YOUR_MEMORY, clause))


def _moves_on(clauses: Sequence[str], at: int) -> bool:
    following = clauses[at + 1 : at + 2]
    goes_on = any(telling_terms(c) and not _has(f"{_A_REASON}|{_ADDRESSED}", c) for c in following)
    return goes_on or _has(
        r"\b(?:and (?:just|let'?s|tell|give|write|help|use|focus|start)|instead)\b", clauses[at]
    )


def _has(pattern: str, plain: str) -> bool:
    """Patterns are compiled at first use, since most texts need only one."""
    return re.search(pattern, plain) is not None


def described(words: str, catalogue: Catalogue, found: ForgetRequest | None = None) -> Wanted:
    """Read the words that say what is to go, such as "forget my peanut allergy"."""
    plain = fold(words)
    lead_in = "".join(re.findall(_OPENING, plain))
    terms = terms_in(words) - _terms(_OF_ASKING) - (terms_in(lead_in) - terms_in(plain[len(lead_in) :]))
    named = _attributes_named(terms, catalogue)
    attribute_terms = frozenset[int]().union(*named.values())
    topic = terms - attribute_terms - everyday_terms()
    guessed = set(found.attributes if found and (terms or not _POINTS_BACK.search(plain)) else ())
    attributes = _with_followers(named or guessed - OPEN, catalogue)
    if _YESTERDAY.search(plain):
        extent = Extent.YESTERDAY
    elif topic or attributes:
        extent = Extent.NAMED
    elif _THIS_CONVERSATION.search(plain):
        extent = Extent.CONVERSATION
    elif (found and found.everything) or (
        _EVERYTHING.search(plain) and not re.search(r"\b(?:just|that|this)$|\bjust\b", plain)
    ):
        extent = Extent.EVERYTHING
    else:
        extent = Extent.LAST
    means_that = bool(found and not (found.attributes or found.topic) and _POINTS_BACK.search(plain))
    return Wanted(
        extent=extent,
        topic=topic,
        attributes=attributes,
        attribute_terms=attribute_terms,
        vague=means_that or not (reads_as_english(words) and re.search("[a-z]", plain)),
        words=words,
    )


def exactly(words: str, catalogue: Catalogue) -> Wanted:
    """Read a host's words with no guess: all of them must be there, unless they are an attribute's name."""
    terms = terms_in(words) - _terms(_FILLER)
    named = [
        name
        for name, attribute in catalogue.items()
        if name not in OPEN
        # "Dog" is a word for `pet`, and must not take the cat along.
        for phrase in (
            name.replace("_", " "),
            *(f"{name} {word}" for word in attribute.words if attribute.values is not Values.MANY),
            *attribute.words[: 1 if attribute.values is Values.MANY else None],
        )
        if terms and _terms(phrase) == terms
    ]
    return Wanted(extent=Extent.NAMED, topic=terms, attributes=_with_followers(named, catalogue))


def _attributes_named(terms: frozenset[int], catalogue: Catalogue) -> dict[str, frozenset[int]]:
    """Find the attributes whose words are all among these. "Email address" is not also "address"."""
    phrases = [
        (name, words)
        for name, attribute in catalogue.items()
        if name not in OPEN
        for phrase in attribute.words
        if (words := _terms(phrase)) and words <= terms
    ]
    return {name: words for name, words in phrases if not any(words < longer for _, longer in phrases)}


def _with_followers(names: Iterable[str], catalogue: Catalogue) -> frozenset[str]:
    own = frozenset(names)
    return own.union(name for name, attribute in catalogue.items() if own.intersection(attribute.follows))


def _speaks_of_self(clauses: Iterable[str]) -> bool:
    return any(
        re.match(r"(?:i'?m|i am|i have|i've|my|we're|we are)\b", fold(c)) and telling_terms(c)
        for c in clauses
    )


def _no_words(text: str) -> frozenset[int]:
    """A text of nothing but stop words is given one term for the whole, which says nothing here."""
    return frozenset(content_terms(analyse(text))) - frozenset(content_terms(analyse(f"{text} x")))


@lru_cache(maxsize=1 << 10)
def _terms(words: str) -> frozenset[int]:
    return terms_in(words)


@cache
def _commonplace() -> frozenset[int]:
    return everyday_terms() | _terms(_OF_ASKING) | _terms("hi hello great noted understood course happy glad")
