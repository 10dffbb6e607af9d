"""Text to sentences of tokens in three steps: words, sentences, and words that are one token."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, compress, pairwise
from typing import Any, NamedTuple, Self
from unicodedata import normalize

import numpy as np
import regex
from numpy.typing import NDArray

from entitype.formats.segmenter.atoms import ATOM, ends_prefix, find_atoms, kind
from entitype.formats.segmenter.gaps import GapModel
from entitype.formats.segmenter.passages import NOTES, passages, without_invisible
from entitype.formats.segmenter.priors import name_priors, possible_ends, word_priors
from entitype.formats.sentences import Sentence, composed

_MOST_TOKENS = 400_000
# Memory grows with a sentence's length, and text without full stops may go on for ever.
_LONGEST_SENTENCE, _SEARCHED_FOR_A_CUT = 2000, 200
# A corpus does not show which of its gaps had no space. One without is likelier inside a word.
_NO_SPACE = 1.0

_LINE = regex.compile(r"[^\n\r\v\f\u2028\u2029]+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}]+")
_MULTIWORD = regex.compile(r"(?<=[^_])_(?=[^_])")
# Text from a PDF file has one character for ff, fi, fl, ffi, ffl and st.
_LIGATURES = {code: normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# What a corpus that lacks a character may have in its place.
_RESPELLINGS = {
    "’": ["'"],
    "‘": ["`", "'"],
    "“": ["``", '"'],
    "”": ["''", '"'],
    "«": ['"'],
    "»": ['"'],
    "–": ["-"],
    "—": ["--", "-"],
    "…": ["..."],
    "(": ["-LRB-"],
    ")": ["-RRB-"],
}


class Tokens(NamedTuple):
    """A sentence's tokens as the corpus would write them, such as Buenos_Aires, with offsets.

    They are three lists, since an object for each token would slow tagging down.
    """

    texts: list[str]
    starts: list[int]
    ends: list[int]

    def part(self, first: int, last: int) -> "Tokens":
        return Tokens(self.texts[first:last], self.starts[first:last], self.ends[first:last])


@dataclass(frozen=True)
class Segmenter:
    """Splits text into sentences and words. Untrained, it follows rules that suit most corpora.

    `joiner` is what the corpus puts between the words of one token, if it has such tokens.
    `bare_names` is for a model that labels a word by its first piece: the name in `#Oslo` or
    `d'Oslo` is then a word of its own.
    """

    words: GapModel = field(default_factory=GapModel)
    sentences: GapModel = field(default_factory=GapModel)
    multiwords: GapModel = field(default_factory=GapModel)
    joiner: str = ""
    spellings: dict[str, str] = field(default_factory=dict)
    bare_names: bool = False

    @classmethod
    def learn(cls, sentences: Iterable[Sentence]) -> Self:
        """Learn from tokens alone, since most corpora do not keep their text."""
        corpus, size = [], 0
        for sentence in sentences:
            corpus.append(sentence.tokens)
            if (size := size + len(sentence.tokens)) > _MOST_TOKENS:
                break
        counts = Counter(token for tokens in corpus for token in tokens)
        joiner = _joiner(counts)
        parts = {token: _parts(token, joiner) for token in counts}
        by_sentence = [[word for token in tokens for word in parts[token]] for tokens in corpus]
        by_token = [parts[token] for tokens in corpus for token in tokens]
        return cls(
            _learn_words([word for words in by_token for word in words]),
            _learn_sentences(by_sentence),
            _learn_multiwords(by_token) if joiner else GapModel(),
            joiner,
            _spellings(counts),
        )

    def split(self, text: str) -> list[Tokens]:
        """Every visible character is in one token. A line break ends a sentence."""
        sentences: list[Tokens] = []
        for match in _LINE.finditer(text):
            line, places = without_invisible(match[0])
            for first, last in passages(line):
                texts, starts, ends = self._words(line[first:last])
                if places is not None:
                    starts, ends = (
                        places[starts + first] - first,
                        places[ends + first - 1] + 1 - first,
                    )
                at = match.start() + first
                if texts:
                    words = Tokens(texts, (starts + at).tolist(), (ends + at).tolist())
                    sentences += chain.from_iterable(map(_in_parts, self._sentences(words)))
        return sentences

    def to_json(self) -> dict[str, Any]:
        models = {name: getattr(self, name).to_json() for name in _MODELS}
        return {**models, "joiner": self.joiner, "spellings": self.spellings}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        words, sentences, multiwords = (GapModel.from_json(stored.get(name)) for name in _MODELS)
        return cls(
            words, sentences, multiwords, stored.get("joiner", ""), stored.get("spellings", {})
        )

    def _words(self, line: str) -> tuple[list[str], NDArray[np.intp], NDArray[np.intp]]:
        atoms, starts, ends = find_atoms(line)
        gaps = np.flatnonzero(ends[:-1] == starts[1:]).tolist()
        priors = word_priors(atoms, gaps, unspaced := set(gaps))
        for at, gap in enumerate(gaps):
            if gap - 1 in unspaced or gap + 1 in unspaced:
                priors[at] += _NO_SPACE * ("H" not in (kind(atoms[gap]), kind(atoms[gap + 1])))
        words, joins = atoms, self.words.decide(atoms, gaps, priors)
        if self.bare_names:
            joins = [gap for gap in joins if not ends_prefix(atoms, gap)]
        if joins:
            is_cut = np.ones(len(atoms) + 1, bool)
            is_cut[1:][joins] = False
            starts, ends = starts[is_cut[:-1]], ends[is_cut[1:]]
            words = list(compress(atoms, is_cut.tolist()))
            # Each join moves the later words down by one.
            for word in {gap - earlier for earlier, gap in enumerate(joins)}:
                words[word] = line[starts[word] : ends[word]]
        odd = {character for character in self.spellings if character in line}
        if odd or not line.isascii():
            words = [self._spelled(w) if w in odd or not w.isascii() else w for w in words]
        return words, starts, ends

    def _spelled(self, word: str) -> str:
        if (word := composed(word.translate(_LIGATURES))).isalnum():
            return word
        return self.spellings.get(word) or (
            "".join(self.spellings.get(c, c) if not c.isascii() else c for c in word) or word
        )

    def _sentences(self, words: Tokens) -> list[Tokens]:
        texts, starts, ends = words
        kept, gaps, priors = possible_ends(texts)
        cuts = [0]
        for gap in self.sentences.decide([texts[at] for at in kept], gaps, priors):
            # Quotation marks and brackets between two sentences go with the one that they touch.
            between = range(kept[gap] + 1, kept[gap + 1] + 1)
            spaced = [at for at in between if ends[at - 1] < starts[at]]
            if not spaced and (not texts[kept[gap]].isascii() or kind(texts[between[-1]]) == "H"):
                spaced = [at for at in between if not _CLOSER.fullmatch(texts[at])]
            cuts += spaced[:1]
        if cuts[1:] and texts[cuts[-1]] == "[" and NOTES.fullmatch("".join(texts[cuts[-1] :])):
            cuts.pop()
        stretches = pairwise([*cuts, len(texts)])
        if not self.joiner:
            return [words.part(a, b) for a, b in stretches]
        joins = set(self.multiwords.decide(texts, range(len(texts) - 1), name_priors(texts)))
        return [self._joined(words, joins, first, last) for first, last in stretches]

    def _joined(self, words: Tokens, joins: set[int], first: int, last: int) -> Tokens:
        """The words from `first` up to `last`, with the given gaps closed."""
        cuts = [first, *(at for at in range(first + 1, last) if at - 1 not in joins), last]
        return Tokens(
            [self.joiner.join(words.texts[a:b]) for a, b in pairwise(cuts)],
            [words.starts[at] for at in cuts[:-1]],
            [words.ends[at - 1] for at in cuts[1:]],
        )


_MODELS = ("words", "sentences", "multiwords")


def _in_parts(sentence: Tokens) -> Iterator[Tokens]:
    """An overlong sentence is cut where a name is least likely: between two lower-case words."""
    texts, start = sentence.texts, 0
    while len(texts) - start > _LONGEST_SENTENCE:
        last = start + _LONGEST_SENTENCE
        gaps = range(last, last - _SEARCHED_FOR_A_CUT, -1)
        end = max(
            gaps,
            key=lambda gap: (
                texts[gap - 1].islower() + texts[gap].islower(),
                texts[gap - 1] in ",;，；",
            ),
        )
        yield sentence.part(start, end)
        start = end
    yield sentence.part(start, len(texts)) if start else sentence


def _inner_gaps(groups: Iterable[Sequence[str]]) -> tuple[list[str], list[bool]]:
    """All units of the groups, and for each gap whether it lies within a group."""
    units: list[str] = []
    inner: list[bool] = []
    for group in filter(None, groups):
        units += group
        inner += [True] * (len(group) - 1) + [False]
    return units, inner[:-1]


def _learn_words(words: Sequence[str]) -> GapModel:
    atoms_of = {word: ATOM.findall(word) for word in set(words)}
    atoms, inner = _inner_gaps(atoms_of[word] for word in words)
    # Two runs of letters touch only in forms such as do|n't; elsewhere a space parted them.
    runs = [atom[0].isalnum() and kind(atom) not in "Hn" for atom in atoms]
    gaps = [gap for gap in range(len(inner)) if not (runs[gap] and runs[gap + 1])]
    return GapModel.learn(atoms, gaps, word_priors(atoms, gaps), [inner[gap] for gap in gaps])


def _learn_sentences(sentences: Sequence[Sequence[str]]) -> GapModel:
    words = [word for sentence in sentences for word in sentence]
    starts = set(accumulate(map(len, sentences)))
    kept, gaps, priors = possible_ends(words)
    ends = [not starts.isdisjoint(range(kept[gap] + 1, kept[gap + 1] + 1)) for gap in gaps]
    return GapModel.learn([words[at] for at in kept], gaps, priors, ends)


def _learn_multiwords(tokens: Iterable[Sequence[str]]) -> GapModel:
    words, inner = _inner_gaps(tokens)
    return GapModel.learn(words, range(len(inner)), name_priors(words), inner)


def _joiner(counts: Counter[str]) -> str:
    """What joins the words of one token in this corpus, if anything.

    User names and file names have underscores too, but are far rarer than AnCora's names.
    """
    for joiner in "_ ":
        joined = sum(n for token, n in counts.items() if joiner in token.strip(joiner))
        handles = sum(n for token, n in counts.items() if joiner in token and token[0] in "@#")
        if joined - 2 * handles > max(2, counts.total() / 100):
            return joiner
    return ""


def _parts(token: str, joiner: str) -> list[str]:
    """A token's words. AnCora's _ for a subject that is left out is not in the text."""
    if joiner != "_":
        return token.split()
    return [] if token == "_" else [w for part in _MULTIWORD.split(token) for w in part.split()]


def _spellings(counts: Counter[str]) -> dict[str, str]:
    characters = set("".join(counts))
    known = {*counts, *characters}
    return {
        character: usual[0]
        for character, others in _RESPELLINGS.items()
        if character not in characters and (usual := [o for o in others if o in known])
    }
