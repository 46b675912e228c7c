"""The words of greetings, thanks and small talk. A turn that has no others tells nothing."""

from functools import cache

from memvouch.text.terms import analyse, content_terms

_WORDS = """
    hi hello hey hiya yo greetings morning afternoon evening night bye goodbye later soon welcome cheers
    thanks thank thx ty appreciate pleasure glad happy sorry worries problem ok okay alright sure right yeah yep yup
    wow ah aw hmm haha hahaha lol omg good great nice cool fine perfect awesome amazing lovely wonderful excellent
    useful helpful help assist interesting sounds hear got get see talk chat take care day today going well really
    anything something anytime know need lot makes sense understood noted course absolutely totally definitely
    tell share letting mention ask question information keep mind remember understand hope congratulations congrats luck
    fantastic brilliant exactly indeed choice lmao
    hola gracias muchas adios vale nada buenos buenas dias tardes noches perfecto genial
    hallo danke vielen dank bitte gern gerne tschuss guten morgen tag abend super alles klar
    привет здравствуйте спасибо большое пожалуйста пока хорошо ладно отлично понятно
    你好 您好 谢谢 再见 好的 不客气
"""
_COURTESIES = (
    "hi hello hey bye goodbye thanks thx cheers ok okay hola gracias hallo danke привет спасибо 谢谢"
)
_PHRASES = ("how are you", "and you", "you too", "me too", "how about you", "what about you", "that's all")


@cache
def filler_terms() -> frozenset[int]:
    return frozenset(term for text in (_WORDS, *_PHRASES) for term in content_terms(analyse(text)))


def is_a_courtesy(terms: set[int]) -> bool:
    """Say whether these are the terms of a greeting or thanks alone. "Any problem?" is filler, but asks something."""
    return terms <= filler_terms() and not terms.isdisjoint(content_terms(analyse(_COURTESIES)))
