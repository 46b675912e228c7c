"""Tells advice that could be given about any task from a lesson that can be followed."""

import re

from memvouch.text.folding import fold

# Words that fit any task: grammar, virtues, all-purpose verbs and all-purpose objects.
_ALL_PURPOSE = """
a an the this that these those it its they them i we you your our my me us one and or but so not no dont do does
did be is are was were been being to of in on at for with without by from as into about up out over around if when
whenever while before after then than first next last again always never ever often sometimes usually more less most
much very too just also only really bit little lot extra enough all any some every each other another own same such
should must need have has had can could will would may might please let lets what which how where why there here now
future time twice once beforehand ahead early earlier later soon instead else things thing something anything
everything nothing stuff way ways work task job step problem issue mistake error failure bug result output input
detail approach solution answer change command directory folder dir file code path place location option setting
config configuration tool test version environment context situation case action instruction requirement
documentation docs assumption question user customer people practice quality attention care caution mind sense
careful carefully cautious thorough thoroughly diligent precise accurate correct correctly right wrong proper
properly appropriate appropriately good better best bad well hard harder smart smarter sure safe safely clear
clearly clean simple slow slowly fast faster quick quickly close closely mindful aware attentive patient helpful
different differently relevant necessary possible important common similar efficient consistent rigorous sloppy
check double recheck verify validate review ensure make try think remember forget keep pay take use run go get look
read avoid fix improve handle consider watch stay focus plan rush hurry assume guess repeat learn start finish act
proceed continue switch move cd navigate retry rerun happen fail break follow apply understand pick choose write down
ask doubt judgment judgement effort matter through forward great greater closer exercise communicate aim strive
prevent reduce increase maintain prioritize prioritise remain become feel know see find give put let adjust adapt
anticipate prepare confirm inspect examine analyse analyze evaluate assess reflect pause note notice heed respect
rigor rigour diligence accuracy precision clarity vigilant alert prudent sensible responsible professional proactive
meticulous methodical systematic organized organised thoughtful deliberate careless hasty lazy silly stupid obvious
effective reliable robust solid high higher overall general generally potential unexpected edge risk consequence
process method strategy tactic standard guideline principle habit lesson experience feedback information decision
goal outcome performance trouble important big small few many several various whatever else anyway accordingly
wisely against during across along both either because until unless like still even yet back off ones someone
se mas ten tener cuidado cuidadoso el la los las de del en un una y que con antes primero siempre proxima vez cambia
cambiar directorio revisa revisar todo bien mejor hazlo presta atencion evita errores
sei sein vorsichtig vorsichtiger sorgfaltig sorgfaltiger das der die den ein und zuerst erst immer beim nachste
nachsten nachstes mal mehr besser aufpassen pass auf verzeichnis wechseln wechsle alles prufen prufe fehler vermeiden
sois soyez etre plus prudent fais faire faites le les d abord toujours prochaine fois changer changez repertoire
tout verifier verifie mieux eviter erreurs
wees meer versigtig versigtiger eers altyd volgende keer verander gids kyk mooi beter doen dit vermy foute
"""
_GENERIC = frozenset(_ALL_PURPOSE.split())
_ENDINGS = ("s", "es", "d", "ed", "ing", "ning", "ly")
_LITERAL = r"`[^`]+`|\w[/_=]\w|\w\.\w{2}|(?<!\w)--?[a-z]"
# An activity tied to a moment can be followed, though each of its words is common.
_TIMED_ACTIVITY = r"\brun (?:the |all )*tests (?:before|after|when|on|in|from)\b"


def _is_generic(word: str) -> bool:
    stems = [word.removesuffix(ending) for ending in _ENDINGS]
    return (word.isdigit() and len(word) == 1) or any(
        stem in _GENERIC or stem + "e" in _GENERIC for stem in (word, *stems)
    )


def is_vague(text: str) -> bool:
    """Whether a lesson names no situation and no concrete thing to act on."""
    plain = fold(text)
    words = re.findall(r"\w+", re.sub(r"n't|'\w{1,2}\b", "", plain.replace("don't", "do")))
    return (
        all(map(_is_generic, words))
        and not re.search(_LITERAL, plain)
        and not re.search(_TIMED_ACTIVITY, plain)
    )
