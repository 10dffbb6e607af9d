"""A transformer or a convolutional encoder as a graph, with its word pieces."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from entitype.common.arrays import Floats, Integers
from entitype.common.pieces import TOKENIZER_FILE, with_case
from entitype.common.windows import PaddedWindows, SpecialTokens
from entitype.runtime.exported.graphs import MODEL_FILE, Graph
from entitype.runtime.exported.lexicon import ExportedLexicon
from entitype.runtime.features.inputs import Arrays, Inputs
from entitype.runtime.features.text import Text
from entitype.runtime.features.word_states import WindowSettings, WordStates

_WORDS_REMEMBERED = 1 << 16


@dataclass(frozen=True)
class Tokenisation:
    """Each word is tokenised alone, after `prefix`. With `cased`, ids also encode its case."""

    prefix: str
    unknown: int
    cased: bool = False


@dataclass
class ContextualStates(Inputs[tuple[Floats, Floats]]):
    """A contextual model's states. Its graph and tokenizer in `folder` are opened at first use."""

    kind = "states"
    folder: Path
    reading: WindowSettings
    cutting: Tokenisation
    frame: SpecialTokens
    has_lexicon: bool = False

    def prepare(self, text: Text) -> tuple[Floats, Floats]:
        is_lower = np.array([form == form.lower() for form in text.forms], np.float32)
        return self.read(text), is_lower[text.form_of]

    def arrays(self, prepared: tuple[Floats, Floats], rows: Integers) -> Arrays:
        return {"states": prepared[0][rows], "is_lower": prepared[1][rows]}

    def save(self, folder: Path) -> dict[str, Any]:
        frame = [np.asarray(part).tolist() for part in self.frame]
        parts = {"reading": asdict(self.reading), "cutting": asdict(self.cutting), "frame": frame}
        return parts | {"has_lexicon": self.has_lexicon}

    @classmethod
    def load(cls, stored: dict[str, Any], folder: Path) -> Self:
        opening, closing, padding = stored["frame"]
        frame = SpecialTokens(np.array(opening, np.int64), np.array(closing, np.int64), padding)
        reading, cutting = WindowSettings(**stored["reading"]), Tokenisation(**stored["cutting"])
        loaded = cls(folder, reading, cutting, frame, stored["has_lexicon"])
        loaded._states  # noqa: B018, so that a damaged file shows now
        return loaded

    def read(self, text: Text) -> Floats:
        return self._states(text)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_states"}

    @cached_property
    def _states(self) -> WordStates:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.folder / TOKENIZER_FILE))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a text stays text
        graph, cutting = Graph(self.folder / MODEL_FILE), self.cutting
        lexicon = ExportedLexicon.load(self.folder) if self.has_lexicon else None

        @lru_cache(maxsize=_WORDS_REMEMBERED)
        def cut(word: str) -> Sequence[int]:
            found = tokenizer.encode(cutting.prefix + word, add_special_tokens=False).ids
            pieces: list[int] = found or [cutting.unknown]
            return with_case(word, pieces) if cutting.cased else pieces

        def network(padded: PaddedWindows) -> Floats:
            arrays = {"input_ids": padded.ids, "attention_mask": padded.real.astype(np.int64)}
            counts = {"word_counts": lexicon.of(padded.ids, padded.real)} if lexicon else {}
            [states] = graph(arrays | counts)
            return states.reshape(-1, self.reading.layers, self.reading.width)[padded.wanted]

        return WordStates(self.reading, lambda words: list(map(cut, words)), self.frame, network)
