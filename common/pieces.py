"""Word pieces. Each word is tokenised alone, so that pretraining and tagging see the same."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer, normalizers, pre_tokenizers

from entitype.common.errors import InputError
from entitype.common.text import read_text

TOKENIZER_FILE = "tokenizer.json"
CASES = 7  # lower case; then title case, capitals and mixed, for a first piece and a later one


class WordPieces:
    """A `tokenizers` vocabulary, with a cache: most words of a corpus have been seen before."""

    def __init__(self, serialized: str, *, source: str = "The tokenizer") -> None:
        try:
            self._tokenizer = Tokenizer.from_str(serialized)
        except Exception as error:  # the library raises nothing narrower
            raise InputError(f"{source} is not a {TOKENIZER_FILE} file ({error}).") from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[MASK]" in a text stays text
        self.serialized = serialized
        self.size: int = self._tokenizer.get_vocab_size()
        self.mask_id = self._special(source, "[MASK]", "<mask>")
        self.unknown_id = self._special(source, "[UNK]", "<unk>")
        self.cut = lru_cache(maxsize=1 << 18)(self.cut_anew)
        self._model, self._plain_form = self._tokenizer.model, plain_form(self._tokenizer)

    @classmethod
    def load(cls, path: Path) -> "WordPieces":
        return cls(read_text(path), source=str(path))

    def __reduce__(self) -> tuple[type["WordPieces"], tuple[str]]:
        return WordPieces, (self.serialized,)

    @property
    def continuing_prefix(self) -> str | None:
        """What marks the later pieces of a word, such as ##. Not every tokenizer has one."""
        return getattr(self._tokenizer.model, "continuing_subword_prefix", None) or None

    def piece(self, piece_id: int) -> str:
        return str(self._tokenizer.id_to_token(piece_id))

    def texts(self, cut: Sequence[Sequence[int]]) -> list[str]:
        return list(self._tokenizer.decode_batch(cut))

    def cut_anew(self, word: str) -> tuple[int, ...]:
        """A word's piece ids: at least one, even for an invisible character."""
        if self._plain_form and word.isascii() and word.isalnum():
            ids = [token.id for token in self._model.tokenize(self._plain_form(word))]
        else:
            ids = self._tokenizer.encode(word, add_special_tokens=False).ids
        return tuple(ids) or (self.unknown_id,)

    def _special(self, source: str, *names: str) -> int:
        for name in names:
            if (piece_id := self._tokenizer.token_to_id(name)) is not None:
                return int(piece_id)
        raise InputError(f"{source} has no {names[0]} piece. Use a masked language model's.")


def with_case(word: str, pieces: Sequence[int]) -> tuple[int, ...]:
    """Each id becomes `CASES` * id + the word's case, which an uncased model would lose."""
    first, *later = pieces
    case = 0 if word == word.lower() else 2 if word.isupper() else 1 if word.istitle() else 3
    return first * CASES + case, *(piece * CASES + (case and case + 3) for piece in later)


def plain_form(tokenizer: Tokenizer) -> Callable[[str], str] | None:
    """A fast equivalent of BERT's normaliser for ASCII words. None for other tokenizers."""
    normalizer = tokenizer.normalizer
    if (
        isinstance(normalizer, normalizers.BertNormalizer)
        and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        and all(token.special for token in tokenizer.get_added_tokens_decoder().values())
    ):
        return str.lower if normalizer.lowercase else str
    return None
