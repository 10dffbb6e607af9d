"""The words, parts of speech, relations and types of the training sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from entitype.finetune.settings import TaggerSettings
from entitype.formats.sentences import Sentence
from entitype.runtime.features.numbering import zero_digits

# These features need the words. `pos` and `relation` do because their parser may read words.
_WORD_READERS = {"word", "vectors", "pos", "relation"}


@dataclass(frozen=True)
class Vocabulary:
    """`words` maps each word to its count, and `characters` lists any further known characters.

    `added` lists the groups of `types` that were added later, each with layers of its own.
    """

    words: dict[str, int]
    pos: list[str]
    relations: list[str]
    types: list[str]
    characters: str = ""
    added: list[list[str]] = field(default_factory=list)

    @property
    def first_types(self) -> list[str]:
        """The types of the tagger's original network, without those that were added later."""
        return [name for name in self.types if all(name not in group for group in self.added)]

    @classmethod
    def learn(cls, sentences: Sequence[Sentence]) -> "Vocabulary":
        return cls(
            words=dict(Counter(token for sentence in sentences for token in sentence.tokens)),
            pos=sorted({tag for sentence in sentences for tag in sentence.pos or ()}),
            relations=sorted({name for sentence in sentences for name in sentence.relations or ()}),
            types=sorted({span.type for sentence in sentences for span in sentence.entities}),
        )

    def pruned(self, settings: TaggerSettings) -> "Vocabulary":
        """Keep only the words and characters that the tagger can learn, normalised and sorted.

        Taggers get shared, and words in their original order would reveal the training text.
        """
        if not (least := settings.min_word_count):
            return self
        forms, characters = Counter[str](), Counter[str]()
        for word, count in self.words.items():
            form = zero_digits(word) if settings.inputs.zero_digits else word
            forms[form] += count
            for character in set(form):
                characters[character] += count
        words = Counter[str]()
        if not _WORD_READERS.isdisjoint(spec.name for spec in settings.feature_specs):
            for form, count in forms.items():
                is_merged = count < least and settings.inputs.lower_case
                words[form.lower() if is_merged else form] += count
        common = {character for character, count in characters.items() if count >= least}
        return replace(
            self,
            words={word: count for word, count in sorted(words.items()) if count >= least},
            characters="".join(sorted(common.union(self.characters))),
        )

    def __add__(self, more: "Vocabulary") -> "Vocabulary":
        """Append the new items, so that the existing ones keep their indices."""
        pairs = (self.pos, more.pos), (self.relations, more.relations), (self.types, more.types)
        pos, relations, types = (list(dict.fromkeys(own + new)) for own, new in pairs)
        words = dict(Counter(self.words) + Counter(more.words))
        return replace(self, words=words, pos=pos, relations=relations, types=types)
