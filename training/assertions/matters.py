"""The loss that teaches which sentences are about one matter, and which replaces which."""

import random
from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor
from torch.nn import functional

from memvouch.rules import statements
from memvouch.rules.statements import ROLE_WIDTH, SIGNS, TESTS, TRAITS, Wording
from memvouch.rules.updates import Outdates, gives_a_value, outdates
from training.assertions.examples import Sentence
from training.assertions.lines import Line

_STRANGERS = 2
_PARTNERS = 3
_SAME_QUESTION = 0.6
_TEMPERATURE = 0.1
_OF_THE_MATTER = ("?", "=", ">", "-")
_REPLACED_BY = {"=": {">": 1, "-": 1, "=": 0, "~": 0, "!": 0}, ">": {">": 1, "!": 0}, "!": {">": 0}}
"""For the sign of an earlier line, those of the later ones that are known to replace it or not to."""
_VALUES_MISSED = 0.2
_STRANGER = -1

Pair = tuple[int, int, int]
"""The places of an earlier and a later sentence, and whether the later replaces it."""


def loss_of_matters(
    sentences: list[Sentence], matters: Tensor, roles: Tensor, chance: random.Random
) -> Tensor:
    """Take sentences of one language. Those of earlier batches would not do: a network learns to drift from them."""
    matters = functional.normalize(matters)
    blocks = torch.tensor([id(one.question or one) for one in sentences])
    together = blocks[:, None] == blocks
    strangers = ~together & torch.tensor(
        [[a.subjects.isdisjoint(b.subjects) for b in sentences] for a in sentences]
    )
    if sentences[0].line.language == "en":
        meanings = torch.stack([one.meaning for one in sentences])
        strangers &= meanings @ meanings.T < _SAME_QUESTION
    alike = matters @ matters.T
    by_marks = list(_by_marks(sentences, chance))
    pairs = [*_by_signs(sentences, together), *by_marks, *_nearest(sentences, alike.detach(), strangers)]
    of_it = torch.tensor([one.line.sign in _OF_THE_MATTER for one in sentences])
    same = together & of_it & of_it[:, None] & ~torch.eye(len(sentences), dtype=torch.bool)
    for old, new, replaces in by_marks:
        same[old, new] = bool(replaces)
    neighbours = together & torch.tensor([one.line.sign == "!" for one in sentences])
    scores = alike / _TEMPERATURE
    others = scores.masked_fill(~(strangers | neighbours), -1e4).logsumexp(1, keepdim=True)
    loss = 0.2 * functional.softplus((others - scores)[same]).sum()
    return loss + _of_pairs(pairs, sentences, matters, roles, chance) if pairs else loss


def _by_signs(sentences: list[Sentence], together: Tensor) -> Iterator[Pair]:
    for old, new in together.nonzero().tolist():
        earlier, later = sentences[old].line, sentences[new].line
        if old != new and later.sign in _REPLACED_BY.get(earlier.sign, ()):
            yield old, new, _REPLACED_BY[earlier.sign][later.sign]
        elif (earlier.sign, later.sign) == ("~", ">") and _says_nothing_of_now(earlier):
            yield old, new, 0


def _says_nothing_of_now(line: Line) -> bool:
    return bool(line.values) and all(value.flags & {"past", "if", "ask"} for value in line.values)


def _by_marks(sentences: list[Sentence], chance: random.Random) -> Iterator[Pair]:
    """Pair lines that were not written as a block, where the rules are sure of their marked assertions."""
    marked = [(at, one) for at, one in enumerate(sentences) if one.assertions and not one.line.sign]
    firsts = [(at, one.assertions[0]) for at, one in marked if len(one.line.values) == 1]
    for new, later in marked:
        verdicts = (
            (old, max(outdates(one, first) for one in later.assertions))
            for old, first in chance.sample(firsts, len(firsts))
            if old != new and gives_a_value(first) and not first.subject and first.attribute in later.subjects
        )
        sure = ((old, new, int(bool(verdict))) for old, verdict in verdicts if verdict is not Outdates.UNSURE)
        yield from islice(sure, _PARTNERS)


def _nearest(sentences: list[Sentence], alike: Tensor, strangers: Tensor) -> Iterator[Pair]:
    tell = torch.tensor([not one.line.acts and one.line.voice != "assistant" for one in sentences])
    nearest = alike.masked_fill(~(strangers & tell & tell[:, None]), -2).topk(min(_STRANGERS, len(alike)))
    for at, rank in (nearest.values > -2).nonzero().tolist():
        yield at, int(nearest.indices[at, rank]), _STRANGER


def _of_pairs(
    pairs: list[Pair], sentences: list[Sentence], matters: Tensor, roles: Tensor, chance: random.Random
) -> Tensor:
    """Work out `chance_of_replacing` with gradients."""
    old, new, wanted = torch.tensor(pairs).T
    places = {id(one): at for at, one in enumerate(sentences)}
    # The question is the earlier sentence's own, or another, or there is none.
    own = torch.tensor([places.get(id(sentences[at].question), -1) for at in old.tolist()])
    luck = torch.rand(len(pairs))
    asked = torch.where(luck < 0.65, own, torch.where(luck < 0.8, own.roll(len(pairs) // 3), -1))
    question = matters[asked] * (asked >= 0)[:, None]
    likenesses = (matters[old] * matters[new], matters[old] * question, matters[new] * question)
    in_matters = torch.stack(statements.signs_in_matters(*(one.sum(1) for one in likenesses)), 1)
    in_words = [
        statements.signs_in_words(_as_read(sentences[later], chance), _as_read(sentences[earlier], chance))
        for earlier, later, _ in pairs
    ]
    signs = torch.cat([in_matters, torch.tensor(in_words, dtype=torch.float)], 1)
    earlier, later = roles[old, :ROLE_WIDTH], roles[new, ROLE_WIDTH:]
    scores = ((earlier + later)[:, :-TRAITS].reshape(-1, TESTS, SIGNS) * signs[:, None]).sum(2)
    gives_way = (scores[:, 1] + (earlier[:, -TRAITS:] * later[:, -TRAITS:]).sum(1)).sigmoid()
    # A stranger may well announce a change, so it must fail the first test.
    chances = scores[:, 0].sigmoid() * torch.where(wanted == _STRANGER, 1, gives_way)
    replaces = (wanted == 1).float()
    # A few labels are wrong, and no pair should cost without limit.
    losses = functional.binary_cross_entropy(0.005 + 0.99 * chances, replaces, reduction="none")
    return (losses * (0.4 + 0.2 * replaces)).sum()


def _as_read(sentence: Sentence, chance: random.Random) -> Wording:
    """Leave out some values, as the reader will."""
    values = [value for value in sentence.wording.values if chance.random() > _VALUES_MISSED]
    return sentence.wording._replace(values=values)
