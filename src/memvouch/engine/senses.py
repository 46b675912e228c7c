"""What texts assert and ask, from the pass of the model that embeds them where there is one."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from zlib import crc32

import msgspec

from memvouch.engine.readers import Vectors
from memvouch.inference.embedding import OnnxEmbedder
from memvouch.inference.models import Pass, each
from memvouch.model.assertions import Sense, Utterance, Voice
from memvouch.model.attributes import Catalogue
from memvouch.model.errors import ModelUnavailable
from memvouch.model.reading import Embedder
from memvouch.understanding.assertions.reader import AssertionReader
from memvouch.understanding.risk.network import Networks

log = logging.getLogger("memvouch")


class Senses:
    """The built-in reader. A sense is None where a text is unread: the reader is off, or lacks its model."""

    def __init__(self, vectors: Vectors, embedder: Embedder | None, *, on: bool) -> None:
        shared = embedder.minilm if isinstance(embedder, OnnxEmbedder) else None
        model = shared or OnnxEmbedder().minilm
        self._reader = AssertionReader(model) if on and model else None
        other = embedder.multilingual if isinstance(embedder, OnnxEmbedder) else None
        self.networks = Networks(model, other) if model and (on or shared) else None
        """For the write gate, on the models that this store loads anyway."""
        self._vectors = vectors
        self.shares = on and shared is not None
        """One pass both embeds a text and reads it."""
        self._warned = False

    @property
    def version(self) -> str | None:
        """What each of its assertions carries as `version`, or None when it is off."""
        return self._reader.version if self._reader else None

    def beside(self, vectors: Vectors) -> "Senses":
        """Give the same reader, with another source of vectors."""
        other = copy(self)
        other._vectors = vectors
        return other

    def version_with(self, added: Catalogue) -> str:
        """Name the reader and the attributes that a policy adds. What another has read is to be read again."""
        if self._reader is None:
            return ""
        return self._reader.version + (f"+{crc32(msgspec.json.encode(added)):x}" if added else "")

    def of(self, utterances: Sequence[Utterance], added: Catalogue) -> Sequence[Sense | None]:
        """Read texts, given the attributes that the policy adds."""
        if reader := self._reader:
            try:
                return each(lambda utterance: reader.read(utterance, added), utterances)
            except ModelUnavailable as error:
                if not self._warned:
                    log.warning("%s Texts are stored and found, but not read for assertions.", error)
                self._warned = True
        return [None] * len(utterances)

    def with_vectors(
        self, embedded: Sequence[str], utterances: Sequence[Utterance | None], added: Catalogue
    ) -> tuple[Sequence[bytes | None], Sequence[Sense | None]]:
        """Embed each text and read the utterance beside it, if any, in one pass where the text starts with it."""
        beside: dict[str, set[Utterance]] = defaultdict(set)
        for text, utterance in zip(embedded, utterances, strict=True):
            if utterance:
                beside[text].add(utterance)
        senses: dict[Utterance | None, Sense | None] = {None: None}

        def read(text: str, made: Pass) -> None:
            if self._reader and made.layers:
                for utterance in beside.get(text, ()):
                    senses[utterance] = self._reader.read(utterance, added, made)

        is_query = any(one and one.voice is Voice.QUESTION for one in utterances)
        vectors = self._vectors.of(embedded, read if self.shares else None, whole=not is_query)
        unread = [one for one in dict.fromkeys(utterances) if one and one not in senses]
        senses.update(zip(unread, self.of(unread, added), strict=True))
        return vectors, [senses[utterance] for utterance in utterances]
