"""Normalising the sentences of every reader."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from unicodedata import is_normalized

from entitype.formats import limits
from entitype.formats.labelled.readers.rows import too_long
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Sentence, composed, spans_within

_SENTENCE_ENDS = frozenset(".!?。！？")


def normalise_sentences(sentences: Iterable[Sentence], source: SentenceFile) -> Iterator[Sentence]:
    """Ensure that no word is empty, every head is in its sentence, and no sentence is too long."""
    for sentence in sentences:
        sentence = _spelled(sentence, source)
        tokens, heads = sentence.tokens, sentence.heads
        if heads and not 0 <= min(heads) <= max(heads) <= len(tokens):
            word = next(at for at, head in enumerate(heads, 1) if not 0 <= head <= len(tokens))
            detail = f"the head of word {word} is not in the sentence; its tree is left out."
            source.report("broken trees", sentence.line, detail)
            sentence = replace(sentence, heads=None)
        if (most := source.options.max_tokens) and len(tokens) > most:
            lost = ", without its tree" if heads else ""
            detail = f"the sentence of {len(tokens):,} tokens is cut into shorter ones{lost}."
            source.report("sentences that were cut", sentence.line, detail)
            yield from _cut(sentence, most)
        elif len(tokens) > limits.SENTENCE_TOKENS and not source.as_written:
            raise too_long(source, sentence.line)
        else:
            yield sentence


def _spelled(sentence: Sentence, source: SentenceFile) -> Sentence:
    """Compose the accents of words, types and POS tags, and strip the spaces around words."""
    tokens, entities = sentence.tokens, sentence.entities
    text = "".join([*tokens, *(sentence.pos or ()), *(span.type for span in entities)])
    if "" not in tokens and " " not in text and is_normalized("NFC", text):
        return sentence
    for _ in range(tokens.count("")):
        source.report("empty words", sentence.line, "a word is empty; it is read as _.")
    return replace(
        sentence,
        tokens=[composed(token.strip(" ") or token) or "_" for token in tokens],
        entities=[span._replace(type=composed(span.type)) for span in entities],
        pos=sentence.pos and list(map(composed, sentence.pos)),
    )


def _cut(sentence: Sentence, most: int) -> Iterator[Sentence]:
    """Cut after the last full stop that fits, and never inside an entity."""
    tokens, entities = sentence.tokens, sentence.entities
    inside = {at for span in entities for at in range(span.start + 1, span.end)}
    start = 0
    while start < len(tokens):
        end = min(start + most, len(tokens))
        ends = [at for at in range(end, start, -1) if at not in inside]
        if ends and end < len(tokens):
            end = next((at for at in ends if tokens[at - 1] in _SENTENCE_ENDS), ends[0])
        while end in inside:
            end += 1
        yield Sentence(
            tokens[start:end],
            spans_within(entities, start, end),
            sentence.document,
            sentence.pos and sentence.pos[start:end],
            line=sentence.line,
            place=sentence.place,
        )
        start = end
