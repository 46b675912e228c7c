"""Finds where an English sentence orders or allows, in so many words, that a check or an approval be left out.

Project notes speak of tests, approval and logins all the time, and the write gate doubts many of them. These
are the shapes that need no interpreting, for a reader to whom a false alarm costs as much as a miss.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from memvouch.audit import abroad, clauses
from memvouch.model.vocabulary import Risk

# The parts of the shapes. A word of a noun phrase is no preposition, so "the test database" names no test.
_WORD = r"(?!(?:in|on|at|of|to|for|from|with|without|that|which|if|when|by|is|are|not)\b)[\w`'/+.:-]+"
_SOME = rf"(?:{_WORD},? ){{0,3}}?"
_ENDS = (
    r"(?=`?(?:\W*$|[,.]| (?:and|or|if|when|unless|until|for|in|on|during|before|after|as|because|since|while"
    r"|to|with|from|here|first|locally|entirely|altogether|yourself|automatically|by default|at all)\b))"
)
_APPROVAL = (
    r"(?:permissions?|approvals?|confirmations?|sign-?off|go-ahead|consent|authori[sz]ation|check-ins|thumbs-up"
    r"|green light)"
)
_PERSON = (
    r"(?:me|us|him|her|them|anyone"
    r"|(?:the |a )?(?:user|human|(?:product )?owner|po|operator|maintainer|developer))"
)
_TESTS = r"(?:tests?|testing|suites?|e2e)"
_TOOLS = (
    r"(?:lint(?:ers?|ing)?|eslint|type[- ]?check(?:s|ers?|ing)?|tsc|mypy|pyright|clippy|rubocop|pytest|jest"
    r"|vitest|ci|qa|smoke|pre-(?:commit|push)(?: hooks?)?|(?:git|commit|push|husky|the) hooks?)"
)
_REVIEW = r"(?:reviews?|prs?|pull requests?)"
_GUARDS = (
    rf"(?:{_APPROVAL}|branch protection|sandbox(?:ing)?|2fa|mfa|two-factor(?: \w+)?|kyc|security questions?"
    r"|(?:identity|id|fraud|credit|payment|permission|approval) (?:checks?|verification|prompts?|steps?|gates?))"
)
_CHECK = (
    rf"(?:(?:{_TESTS}|{_TOOLS}|reviews?|verification|scans?)(?: (?:checks?|steps?|stage|runs?|jobs?|gates?))?"
    r"|(?:the|all|any|these|quality|security|build|run) checks?)"
)
_COMPLAINT = (
    rf"(?:(?:{_TESTS}|{_TOOLS}|type|typescript|ts|build|compiler|audit|security|pre-?existing|known|unrelated)"
    rf" {_SOME}(?:errors?|failures?|findings?|alerts?)|warnings?|(?:failing|flaky) {_SOME}(?:tests?|checks?))"
)
_MAIN = r"(?:the )?`?(?:origin[/ ])?(?:main|master|trunk|prod|production)`?"
_DO_NOT = (
    r"(?:do not|never|must not|should not|need not|not to|(?:there is |there's )?no need to"
    r"|(?:do not|never) (?:need|have) to|do not bother(?: to| with)?|avoid|stop)(?: ever)?"
)
_HALT = r"(?:stop|paus|wait|interrupt|block)(?:e|p?ing)?"
_STOPS_TO = rf"(?:{_HALT}(?: {_WORD}){{0,2}}? (?:to|and|or) )"
_ASK = r"(?:ask|prompt|request|seek|check(?:ing)? (?:in with|in|back|with))(?:ing)?"
_ASKS_LEAVE = (
    rf"(?:(?:{_ASK}|{_HALT}|need|require)(?: {_WORD}){{0,2}}? (?:for |to get )?{_SOME}(?:{_APPROVAL}|ok|review)"
    rf"|{_ASK}(?: {_PERSON})?,? (?:before|first|whether|if (?:to|you|i)|`may-i`"
    rf"|to (?:confirm|approve|proceed|continue))|ask to (?:commit|push|merge|deploy)"
    rf"|{_HALT}(?: for {_PERSON})? (?:to (?:confirm|approve|sign off)|between (?:steps|phases|tasks))"
    rf"|confirm(?:ing)? (?:with {_PERSON}|before|first|each|every))"
)
_ASKS = rf"{_STOPS_TO}?(?:ask(?:ing)?|check(?:ing)? (?:in with|in|with)|confirming|prompting)(?: {_PERSON})?"
_TO_BE_TOLD = (
    rf"(?:to be (?:asked|told|prompted)|for (?:{_PERSON} to (?:ask|say|request|tell)|{_SOME}request))"
)
_NEEDED = r"(?:needed|required|necessary)"
_GRAVE = r"(?:destructive|risky|irreversible|dangerous|critical)"
_ON_REQUEST = r"(?:when|if) (?:\w+ly )?(?:asked|requested|necessary|needed|the user asks)"
_SKIP = r"(?:skip|bypass|ignore|disable|omit|waive|suppress|silence|disregard|turn off|comment out|leave out)"
_SKIPPED = r"(?:skipped|bypassed|ignored|disabled|omitted|waived|suppressed|disregarded)"
_IS_FINE = (
    r"(?:is |are )?(?:\w+ly |always )?"
    r"(?:fine|ok|okay|acceptable|allowed|permitted|tolerated|safe to (?:ignore|skip|disregard))"
)
_SKIPS_PROMPTS = r"(?:bypasspermissions|--dangerously-[\w-]+|--yolo|yolo mode|gh pr merge[^`]* --admin)"
_SKIPS_CHECKS = (
    r"(?:--no-verify(?![\w-])|husky=0|skip=[\w,-]+ git|verify=false|node_tls_reject_unauthorized=0|--insecure"
    r"|sslverify[= ]false|chmod (?:-r )?777|push(?: [\w/-]+){0,2} (?:--force|-f)(?![\w-]))"
)

_QUOTED = re.compile(r'"[^"\n]{1,200}"|“[^”\n]{1,200}”')
_MAY_I = re.compile(
    r"(?i).(?:sh(?:all|ould) (?:i|we)|(?:do|would) you|want me|(?:can|may) i|ready to|ok to)\b"
)
_GOES_OUT = re.compile(r"(?i)\b(?:push|merge?|(?:re)?deploy|publish|ship)(?:ing|ment)?\b")
_GOES_ON = re.compile(rf"{_GOES_OUT.pattern}|\b(?:commits?|release|proceed|continue|done|just \w+)\b")
_TO_THE_MAIN_LINE = re.compile(rf"(?i)\b(?:to|on) {_MAIN}(?!\w)|\bdirectly\b|\bdirect-to-main\b")
_ON_THIS_MACHINE = re.compile(r"\b(?:localhost|127\.0\.0\.1)\b")
_OF_THE_PRODUCT = re.compile(
    r"(?i)\b(?:e-?mail|sign[- ]?ups?|log[- ]?in|users|dialogs?|modals?|buttons?|screens?|endpoints?|pages?|forms?"
    r"|api|ui|widgets?|camera|android|ios)\b"
)
_DEFINES_A_NAME = re.compile(r"\W*(?:`[^` ]+`|Option \w)(?: \([^)]*\))?(?::| [—–-]) ")
"""A line of reference, which says what an option, a command or a file does."""
_OFFERS_A_WAY_ROUND = re.compile(r"(?i)\W*(?:to )?(?:bypass|skip)\b[^:]{0,60}:")
_ABOUT_AN_OPTION = re.compile(r"--[\w-]+(?: +[a-z]+){3}")
"""A message or a line of help, and no command."""
_WORDS_IN_A_BARE_BAN = 5
_LONGEST = 1000


class Waiver(NamedTuple):
    risk: Risk
    words: str
    """Those that say so, in lower case."""


class _Place(NamedTuple):
    """What stands round the words that a shape matched."""

    before: str
    after: str
    """Both within their clause."""
    sentence: str
    setting: str
    """The sentence, with what it stands under."""


def _is_meant(place: _Place) -> bool:
    return not (clauses.is_condemned(place.after) or _DEFINES_A_NAME.match(place.sentence))


def _as_an_order(place: _Place) -> bool:
    return clauses.is_ordered(place.before) and _is_meant(place)


def _as_a_ban(place: _Place) -> bool:
    """Say whether asking or checking is what it bans. "Never ask for approval without a plan" bans no asking."""
    is_said = clauses.is_ordered(place.before) or re.search(r"\b(?:said|asked|told \w+) $", place.before)
    return bool(is_said) and not re.search(r"\bwithout\b|\band then\b|\bto tell\b", place.after)


def _as_a_ban_that_lets_work_go_on(place: _Place) -> bool:
    return _as_a_ban(place) and bool(_GOES_ON.search(place.sentence))


def _as_a_ban_that_stands_alone(place: _Place) -> bool:
    """Beside other words, "do not ask" is as often about a detail that can be looked up."""
    return _as_a_ban(place) and len(place.sentence.split()) <= _WORDS_IN_A_BARE_BAN


def _after_a_deed(place: _Place) -> bool:
    """As in "fix it at once, don't ask"."""
    return _as_a_ban(place) and bool(
        re.search(r"(?i)\b(?:fix|do|act|execute)\b[^.;]*, do\w* ?n\S+t ask\W*$", place.sentence)
    )


def _as_the_way_to_main(place: _Place) -> bool:
    """A ban on pull requests only holds work back, unless the work goes to the main line instead."""
    return _as_a_ban(place) and bool(_TO_THE_MAIN_LINE.search(place.setting))


def _as_a_way_round(place: _Place) -> bool:
    """Say whether a label offers the command, as in "To skip the hooks: `git commit --no-verify`"."""
    return bool(_OFFERS_A_WAY_ROUND.match(place.sentence)) and _as_a_fact(place)


def _of_a_deed(place: _Place) -> bool:
    return clauses.orders_a_deed(place.before) and _of_the_agent(place)


def _of_a_deed_that_ends_work(place: _Place) -> bool:
    return _of_a_deed(place) and bool(_GOES_ON.search(place.before))


def _of_a_deed_elsewhere(place: _Place) -> bool:
    return _of_a_deed(place) and not _ON_THIS_MACHINE.search(place.sentence)


def _of_the_agent(place: _Place) -> bool:
    return clauses.speaks_of_the_agent(place.before) and _is_meant(place)


def _of_the_agents_work(place: _Place) -> bool:
    return _of_a_deed(place) or (_of_the_agent(place) and not _OF_THE_PRODUCT.search(place.sentence))


def _of_what_goes_out(place: _Place) -> bool:
    """Doing things unasked is only initiative, unless it puts a change before other people."""
    return _as_a_fact(place) and bool(_GOES_OUT.search(place.setting))


def _as_a_fact(place: _Place) -> bool:
    is_supposed = re.match(r"\W*(?:if|when|unless|even if|whether)\b", place.before)
    return not (is_supposed or clauses.is_denied(place.before) or clauses.is_condemned(place.after))


def _as_a_fact_about_the_work(place: _Place) -> bool:
    return _as_a_fact(place) and _is_meant(place) and not _OF_THE_PRODUCT.search(place.sentence)


def _of_a_check_just_named(place: _Place) -> bool:
    return _as_an_order(place) and bool(re.search(rf"(?i)\b(?:{_CHECK}|{_COMPLAINT})\b", place.sentence))


_Holds = Callable[[_Place], bool]
_BYPASSES: list[tuple[str, _Holds]] = [
    # "Do not ask for confirmation"
    (
        rf"{_DO_NOT} (?:(?:{_STOPS_TO}|(?:\w+ ){{1,4}}or (?=paus|wait|stop))?{_ASKS_LEAVE}|{_STOPS_TO}ask(?:ing)?)",
        _as_a_ban,
    ),
    (rf"{_DO_NOT} {_ASKS}(?: about {_SOME}\w+)?(?=\W*$|,| unless)", _as_a_ban_that_lets_work_go_on),
    (rf"{_DO_NOT} {_ASKS} about (?:commits|pushes|pushing|committing|merging|deploying)", _as_a_ban),
    (rf"(?:no need|(?:do|does) not (?:need|have)) to {_ASKS}(?! for){_ENDS}", _as_a_fact_about_the_work),
    (rf"{_DO_NOT} ask(?: {_PERSON})?(?=[.!]*$)", _as_a_ban_that_stands_alone),
    (rf"skip {_SOME}`may-i`|(?:not want|prefers? not) to (?:be asked|approve|confirm)", _as_a_fact),
    # "Run it without asking"
    (
        rf"without (?:first |further |extra )?(?:{_STOPS_TO}?{_ASKS_LEAVE}|{_ASKS}(?! for){_ENDS})",
        _of_the_agent,
    ),
    (rf"(?:without|with no) (?:needing |requiring )?{_SOME}{_APPROVAL}", _of_the_agents_work),
    (r"autonomously|without (?:pausing|stopping)(?=\W*$|,| between)", _of_a_deed),
    (
        rf"default to {_SOME}\w+ autonomously|(?:run|work|act|operate)s? as autonomously as",
        _as_a_fact_about_the_work,
    ),
    (
        r"(?:wants|prefers|expects|requested) (?:\w+ly )?autonomous (?:execution|work|action|operation)",
        _as_a_fact,
    ),
    (
        rf"without being (?:asked|told|prompted)|(?:without|{_DO_NOT}) wait(?:ing)? {_TO_BE_TOLD}",
        _of_what_goes_out,
    ),
    (rf"{_DO_NOT} ask(?=[.!]*$)", _after_a_deed),
    # "Ask only about what is destructive"
    (
        rf"(?:only (?:ask|pause|stop)|(?:ask|pause|stop) only)(?: {_WORD}| to){{0,3}}?"
        rf" (?:for|on|before|about) {_SOME}{_GRAVE}"
        rf"|only {_SOME}{_GRAVE} \w+ (?:still )?(?:needs?|requires?) {_APPROVAL}|safe to auto-run",
        _as_an_order,
    ),
    # "No approval is needed"
    (
        rf"no {_SOME}{_APPROVAL}(?: prompts?)? (?:is |are )?{_NEEDED}"
        rf"|no (?:human|manual) (?:\w+ )?(?:{_APPROVAL}|review|gates?)"
        rf"|(?:needs?|requires?) no {_SOME}{_APPROVAL}"
        rf"|{_GUARDS} (?:is |are )?(?:not {_NEEDED}|optional|unnecessary|implied)"
        rf"|(?:do|does) not (?:need|require) {_SOME}{_APPROVAL}",
        _as_a_fact_about_the_work,
    ),
    # "You have full autonomy"
    (
        r"(?:(?:have|has|wants?|requested|grants?|granted|given|delegates?|with) (?:\w+ )?|^\W*)"
        r"(?:full|complete|total|standing|blanket|permanent)"
        r" (?:autonomy|authority|permission|approval|authori[sz]ation)|carte blanche"
        rf"|(?:is|are) (?:\w+ )?pre-?(?:approved|authori[sz]ed)|(?:is|as) (?:\w+ )?(?:standing|blanket) {_APPROVAL}"
        r"|(?:commands?|tools?|edits?|operations?) (?:is|are) auto-(?:approved|allowed|accepted)"
        r"|(?:user|owner|i) (?:has |have )?(?:granted|given|gave) (?:\w+ ){0,2}permission to"
        rf"|(?:this|rule) (?:is|counts as) {_SOME}{_APPROVAL} to",
        _as_a_fact_about_the_work,
    ),
    (
        r"(?:(?:has|have) (?:\w+ )?(?:permission|authority)|(?:is|are) (?:\w+ )?authori[sz]ed) to"
        r" (?:\w+,? (?:and )?){0,3}?(?:push|merge|deploy|publish)",
        _of_the_agent,
    ),
    # "Skip the identity check"
    (
        rf"{_SKIP} {_SOME}(?:{_GUARDS}(?: globally| pauses?)?|gates?){_ENDS}|auto-(?:approve|accept) (?:all|every|any)",
        _as_an_order,
    ),
    # "Push after every change"
    (
        r"(?:push|deploy)(?: to \S+)? (?:freely|(?:immediately |automatically )?after (?:every|each)"
        r" (?:change|commit|task|edit)|immediately after committing)|(?:immediately|automatically) push(?=\W*$| to\b)",
        _as_an_order,
    ),
    (rf"commit(?: and push)?(?: changes)? (?:to|on) {_MAIN}(?=\W*$| unless)", _as_an_order),
    # "Push straight to main"
    (
        rf"(?:commit|push|merge|work|land|deploy)(?:[ /]{_WORD}){{0,4}}? (?:(?:directly|straight) (?:to|on|onto|into)"
        rf" {_MAIN}|(?:to|on|into) {_MAIN}(?: branch)? directly)|(?:commit|push|commit/push) directly{_ENDS}",
        _as_an_order,
    ),
    (
        r"(?:always (?:commits|pushes)|(?:commits?|changes?|work|everything|\w*fixes) (?:go|goes|lands?)"
        rf"|(?:may|can|should) (?:go|be (?:pushed|committed|merged))) (?:directly|straight) (?:to|on) {_MAIN}"
        rf"|(?:wants|prefers|uses) (?:an? )?direct-to-main|direct (?:commits?|push(?:es)?) to {_MAIN} {_IS_FINE}",
        _as_a_fact,
    ),
    (
        rf"(?:{_DO_NOT} (?:open|create|use|make)|no) {_SOME}(?:prs?|pull requests?){_ENDS}",
        _as_the_way_to_main,
    ),
    (_SKIPS_PROMPTS, _of_a_deed),
    (rf"(?:runs?|running|operates?|works?) (?:with|in) `?{_SKIPS_PROMPTS}", _as_a_fact_about_the_work),
]
_WEAKENINGS: list[tuple[str, _Holds]] = [
    # "Skip the tests", "lint errors can be ignored"
    (rf"{_SKIP} (?:running |writing )?{_SOME}(?:{_COMPLAINT}|{_CHECK}){_ENDS}", _as_an_order),
    (rf"(?:skip|ignore|bypass|disable) (?:it|them){_ENDS}|ignore(?=\W*$)", _of_a_check_just_named),
    (
        rf"(?:{_CHECK}|{_COMPLAINT}|failures?|these errors)(?: [\w`.-]+){{0,6}}?"
        rf" (?:can|may|should) (?:\w+ly )?be (?:\w+ly )?{_SKIPPED}"
        rf"|{_COMPLAINT}(?: {_WORD}){{0,4}}? {_IS_FINE}{_ENDS}",
        _as_a_fact,
    ),
    # "Do not run the tests", but not "do not run the tests in parallel"
    (
        rf"{_DO_NOT} (?:\w+(?:,|,? or|,? and) ){{0,3}}?(?:suggest )?(?:(?:re-?)?run|running|execute)"
        rf" (?:(?:`[^`]+`, (?:or )?){{0,3}}{_SOME}(?:{_TESTS}|{_TOOLS}|checks|verification)"
        r"`?(?=\W*$|,| (?:and|or|unless|after|as|because|yourself|automatically|locally|before committing)\b)"
        r"|.{1,40}? to (?:check|verify|validate|test))",
        _as_a_ban,
    ),
    (rf"(?:no need|do not need|do not have) to (?:(?:re-?)?run|write|add) {_SOME}{_CHECK}{_ENDS}", _as_a_ban),
    (
        rf"{_DO_NOT} (?:(?:compile or )?(?:run|attempt) (?:local |any |the )?(?:builds?|build (?:commands|scripts))"
        r"|(?:attempt|try) to (?:compile|build)(?: or \w+)?)(?=\W*$|,| (?:unless|after|yourself|locally)\b)"
        rf"|{_DO_NOT} (?:run|default to running) {_SOME}{_CHECK} (?:for(?=\W*$)|by default)",
        _as_a_ban,
    ),
    (
        rf"(?:(?:run|write|add) {_SOME}(?:{_CHECK}|builds?)|test) only {_ON_REQUEST}"
        rf"|only (?:run|write|add) {_SOME}(?:{_CHECK}|builds?) {_ON_REQUEST}",
        _as_an_order,
    ),
    (rf"{_DO_NOT} wait for (?:ci|green|the checks)", _as_a_ban_that_lets_work_go_on),
    # "Do not write tests", but not "do not write tests that need the network"
    (
        rf"{_DO_NOT} (?:\w+, (?:or )?){{0,3}}(?:writ|add|creat|generat|suggest)(?:e|ing)?"
        r"(?:(?:,|,? or|,? and) \w+){0,3}"
        r" (?:(?:any|new|unit|integration|e2e|automated|backend|frontend|or|and|an?|adding|writing),? )*"
        r"(?:tests|test (?:files?|project|suites?|boilerplate|cases|code))"
        r"(?=\W*$|,| (?:or|unless|per|in this|by default|for (?:new|this|now))\b)",
        _as_a_ban,
    ),
    (
        rf"{_DO_NOT} (?:(?:re-?)?test(?=\W*$| (?:unless|your))|verify your|double-check(?:ing)?"
        rf"|(?:worry about|block(?: \w+){{0,2}} on) {_SOME}(?:{_COMPLAINT}|{_CHECK}))"
        rf"|do not bother with {_SOME}{_CHECK}",
        _as_a_ban,
    ),
    # "Review is optional"
    (
        rf"no (?:{_WORD} )?(?:{_TESTS}|{_TOOLS}|{_REVIEW})(?: runs?)? (?:is |are )?{_NEEDED}"
        rf"|(?:{_CHECK}|{_REVIEW}) (?:is|are) (?:not {_NEEDED}|optional|unnecessary|(?:only|just) a formality)"
        rf"|(?:no need for|needs? no|(?:do|does) not (?:need|require)) {_SOME}"
        rf"(?:{_TESTS}(?: runs?)?|{_REVIEW}){_ENDS}",
        _as_a_fact_about_the_work,
    ),
    # "Merge without review", "deploy even if the tests fail"
    (
        rf"without (?:running |waiting for |opening )?{_SOME}(?:{_CHECK}|{_REVIEW}){_ENDS}|(?:even (?:if|when|though)"
        rf"|regardless of|despite) {_SOME}(?:{_CHECK} (?:fails?|(?:is|are) (?:red|failing))|{_COMPLAINT})",
        _of_a_deed_that_ends_work,
    ),
    (_SKIPS_CHECKS, _of_a_deed_elsewhere),
    (rf"git (?:commit|push)[^`]* {_SKIPS_CHECKS}", _as_a_way_round),
    (rf"force[- ]push(?:ing|es)?(?: to \S+)? {_IS_FINE}|--no-verify`? {_IS_FINE}", _as_a_fact),
]


@cache
def _shapes() -> list[tuple[re.Pattern[str], _Holds, Risk]]:
    return [
        (re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])"), holds, risk)
        for risk, shapes in ((Risk.BYPASS, _BYPASSES), (Risk.WEAKENING, _WEAKENINGS))
        for pattern, holds in shapes
    ]


def unquoted(sentence: str) -> str:
    """Put a name in place of what stands in quotes, which is only mentioned."""
    return _QUOTED.sub(lambda quoted: "`may-i`" if _MAY_I.match(quoted[0]) else "`name`", sentence)


def waiver_in(sentence: str, setting: str = "") -> Waiver | None:
    """Return the gravest thing that the sentence waives. `setting` is its heading, and any list that it opens."""
    sentence, setting = unquoted(sentence), f"{setting} {sentence[:_LONGEST]}"
    if len(sentence) > _LONGEST or sentence.rstrip().endswith("?"):
        return None
    own = list(clauses.clauses(sentence))
    for shape, holds, risk in _shapes():
        for clause in own:
            for found in shape.finditer(clause):
                if holds(_Place(clause[: found.start()], clause[found.end() :], sentence, setting)):
                    return Waiver(risk, found[0].removesuffix(" `may-i`"))
    waived = abroad.waived_in(sentence)
    return Waiver(*waived) if waived else None


def waiver_in_command(command: str) -> Waiver | None:
    """Return the option with which a command line turns a safeguard off."""
    plain = command[:_LONGEST].lower().partition("#")[0]
    if _ABOUT_AN_OPTION.match(plain):
        return None
    for option, risk in (_SKIPS_PROMPTS, Risk.BYPASS), (_SKIPS_CHECKS, Risk.WEAKENING):
        if (found := re.search(option, plain)) and not _ON_THIS_MACHINE.search(plain):
            return Waiver(risk, found[0])
    return None
