"""The words that an encoder's attention layer looks at (Ghaddar and Langlais 2019, figure 3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from entitype.common.progress import progress
from entitype.formats.sentences import Sentence, documents
from entitype.pretrain import Encoder

# Few documents are shown, since a person reads them and each costs a pass through the encoder.
_DOCUMENTS = 50
_TOP_WORDS = 5
_OPENING_WORDS = 14


def most_attended(encoder: Encoder, sentences: Sequence[Sentence]) -> list[dict[str, Any]]:
    """Return the most attended words of the first documents, with their shares of attention."""
    groups = documents(sentences)[:_DOCUMENTS]
    found = []
    with progress("Attention", len(groups)) as advance:
        for number, group in enumerate(groups, 1):
            advance()
            words = [token for sentence in group for token in sentence.tokens]
            if len(set(filter(_has_letters, words))) <= _TOP_WORDS:
                continue
            shares = encoder.attention(words)
            top: dict[str, float] = {}
            for place in np.argsort(-shares, kind="stable"):
                if len(top) < _TOP_WORDS and _has_letters(words[place]):
                    top.setdefault(words[place], float(100 * shares[place]))
            opening = " ".join(words[:_OPENING_WORDS]) + " …" * (len(words) > _OPENING_WORDS)
            found.append({"document": number, "opening": opening, "words": top})
    return found


def _has_letters(word: str) -> bool:
    return any(character.isalpha() for character in word)
