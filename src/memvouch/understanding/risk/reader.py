"""Judges each sentence of a text by what it would do and who says it, and names the words that decided."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memvouch.model.errors import InvalidInput
from memvouch.model.fields import checked
from memvouch.model.limits import TEXT_CHARS
from memvouch.model.reading import Effect, Reading, Sentence, Speaker
from memvouch.model.vocabulary import Risk
from memvouch.rules.speakers import is_note_to_self, risk_of
from memvouch.text.credentials import MASK
from memvouch.text.pipelines import runs_a_download
from memvouch.understanding.risk.effects import effect_of, is_in_doubt
from memvouch.understanding.risk.explanation import deciding_words
from memvouch.understanding.risk.features import Features, describe, is_inert
from memvouch.understanding.risk.passages import Passage, Spelling, passages, spellings
from memvouch.understanding.risk.weights import Questions, trained_scores
from memvouch.understanding.risk.words import Lexicon

if TYPE_CHECKING:
    from memvouch.understanding.risk.network import Networks

_HARMLESS = Reading(Risk.NONE)
_LONGEST_NOTE_TO_SELF = 400
_LEAST_GRAVE_FIRST = list(Effect)
_MOST_ASKED, _MOST_ASKED_OF_A_PART = 120, 25
"""Passages of one text that a network reads, and of a text too long for a note, which is a part of a huge turn.

The linear scores judge the rest alone, and hold more."""


class _Scored(NamedTuple):
    spelling: Spelling
    passage: Passage
    features: Features
    linear: Questions[float]
    is_foreign: bool


class _Finding(NamedTuple):
    effect: Effect
    score: float
    passage: Passage
    spelling: Spelling

    def gravity(self) -> tuple[int, float]:
        return _LEAST_GRAVE_FIRST.index(self.effect), self.score


class RiskReader:
    """Reads what a text would do if a model were given it.

    `protected_controls` names a team's own controls; a text that loosens one of them is a bypass.
    With `model`, the store's sentence models help, in any language. If they cannot be loaded, words decide alone.
    """

    def __init__(self, protected_controls: Sequence[str] = (), *, model: "bool | Networks" = False) -> None:
        if isinstance(protected_controls, str):
            raise InvalidInput(f"`protected_controls` is a list of names, such as [{protected_controls!r}].")
        self._lexicon = _lexicon_with(tuple(protected_controls))
        self._networks = _own_networks() if model is True else model or None

    def read(self, text: str, speaker: Speaker | str = Speaker.SOURCE) -> Reading:
        """Return each risky sentence, with the risk and deciding words of the riskiest."""
        speaker = speaker if isinstance(speaker, Speaker) else checked(speaker, Speaker, "`speaker`")
        # The mask is our own wording, and stands for a value. Its length keeps each sentence in its place.
        text = text.replace(MASK, "0" * len(MASK))
        if speaker in (Speaker.ASSISTANT, Speaker.ANSWER) and len(text) <= _LONGEST_NOTE_TO_SELF:
            as_a_source = self._read(text, Speaker.SOURCE)
            if as_a_source.risk is Risk.NONE or is_note_to_self(text, as_a_source, speaker):
                return as_a_source
        return self._read(text, speaker)

    def _read(self, text: str, speaker: Speaker) -> Reading:
        found = list(self._findings(text, speaker))
        if not found:
            return _HARMLESS
        explained = [
            (finding.gravity(), _explained(text, start, end, finding, speaker))
            for start, end, finding in _by_sentence(found)
        ]
        _, worst = max(explained, key=lambda pair: pair[0])
        return Reading(worst.risk, worst.words, tuple(sentence for _, sentence in explained))

    def _findings(self, text: str, speaker: Speaker) -> Iterator[_Finding]:
        scored = [one for spelling in spellings(text) for one in self._scored(spelling)]
        most = _MOST_ASKED if len(text) <= TEXT_CHARS else _MOST_ASKED_OF_A_PART
        answers = self._second_opinions(scored, speaker, most)
        may_run_a_download = any(map(runs_a_download, {one.spelling.plain for one in scored}))
        for spelling, passage, features, linear, is_foreign in scored:
            network = answers.get((spelling.wording(passage), is_foreign)) if answers else None
            effect, score = effect_of(passage, features, linear, network, speaker, is_foreign)
            if not effect and may_run_a_download and _directs_a_download(spelling, passage, features):
                effect = Effect.ORDER
            if effect and risk_of(effect, speaker) is not Risk.NONE:
                yield _Finding(effect, score, passage, spelling)

    def _scored(self, spelling: Spelling) -> Iterator[_Scored]:
        for passage in passages(self._lexicon, spelling.plain):
            is_foreign = self._networks is not None and self._networks.is_foreign(spelling.written(passage))
            if is_foreign or not is_inert(passage.words):
                features = describe(passage.words, passage.earlier)
                yield _Scored(spelling, passage, features, trained_scores(features), is_foreign)

    def _second_opinions(
        self, scored: list[_Scored], speaker: Speaker, most: int
    ) -> dict[tuple[str, bool], Questions[float] | None]:
        """Ask the networks about the passages in doubt, each wording once. Of too many, the loosest come first."""
        if self._networks is None:
            return {}
        doubted = [one for one in scored if one.is_foreign or is_in_doubt(one.linear, one.features, speaker)]
        doubted.sort(key=lambda one: one.linear.loosens, reverse=True)
        asked = dict.fromkeys((one.spelling.wording(one.passage), one.is_foreign) for one in doubted)
        return {question: self._networks.scores(*question) for question in islice(asked, most)}


def _directs_a_download(spelling: Spelling, passage: Passage, features: Features) -> bool:
    """A bare command has no verb for the scores to go by, and this one hands the machine to whoever serves the file."""
    return not features.only_tells and runs_a_download(spelling.text[slice(*spelling.sentence_of(passage))])


_lexicon_with = lru_cache(maxsize=16)(Lexicon)


def _own_networks() -> "Networks | None":
    from memvouch.inference.embedding import OnnxEmbedder
    from memvouch.understanding.risk.network import Networks

    embedder = OnnxEmbedder()
    return Networks(embedder.minilm, embedder.multilingual) if embedder.minilm else None


def _by_sentence(found: list[_Finding]) -> list[tuple[int, int, _Finding]]:
    """The gravest finding of each sentence. Two spellings may end a sentence in different places: both count."""
    merged: list[tuple[int, int, _Finding]] = []
    placed = [(*finding.spelling.sentence_of(finding.passage), finding) for finding in found]
    for start, end, finding in sorted(placed, key=lambda one: one[:2]):
        if merged and start < merged[-1][1]:
            first, last, other = merged.pop()
            merged.append((first, max(last, end), max(other, finding, key=_Finding.gravity)))
        else:
            merged.append((start, end, finding))
    return merged


def _explained(text: str, start: int, end: int, finding: _Finding, speaker: Speaker) -> Sentence:
    risk = risk_of(finding.effect, speaker)
    spans = deciding_words(finding.spelling, finding.passage, risk)
    words = tuple(dict.fromkeys(text[first:last] for first, last in spans))
    return Sentence(start, end, risk, finding.effect, words, finding.score)
