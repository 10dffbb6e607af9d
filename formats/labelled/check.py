"""Faults in labelled files that lower or inflate scores, but do not stop training."""

from collections.abc import Sequence

from entitype.common.records.file import quote_value
from entitype.common.records.findings import Findings
from entitype.formats.sentences import Sentence

Named = tuple[str, Sequence[Sentence]]

_LONG_SENTENCE = 500


def find_faults(file: Named, train: Named | None) -> Findings:
    """What is wrong within one file, and between it and the training file."""
    name, sentences = file
    findings = Findings()
    with_trees = sum(sentence.heads is not None for sentence in sentences)
    for sentence in sentences:
        place, size = sentence.place or name, len(sentence.tokens)
        if not size:
            findings.add("empty sentences", place, "the sentence has no words.")
        elif size > _LONG_SENTENCE:
            detail = f"the sentence has {size:,} tokens. If breaks are missing, see --max-tokens."
            findings.add("very long sentences", place, detail)
        if size and with_trees and (fault := tree_fault(sentence.heads)):
            findings.add("broken trees", place, fault)
    if train and file is not train:
        _compare(file, train, findings)
    return findings


def _compare(file: Named, train: Named, findings: Findings) -> None:
    """What makes a dev or test file a poor measure of a tagger that was trained on `train`."""
    (name, sentences), (train_name, train_sentences) = file, train
    known = {span.type for sentence in train_sentences for span in sentence.entities}
    seen = {tuple(s.tokens): s.place or train_name for s in reversed(train_sentences) if s.tokens}
    for sentence in sentences:
        place = sentence.place or name
        if there := seen.get(tuple(sentence.tokens)):
            detail = f"{quote_value(' '.join(sentence.tokens))} is also in {there}."
            findings.add("sentences shared with training", place, detail)
        for span in sentence.entities:
            if span.type not in known:
                detail = f"the type {span.type} is not in {train_name}, which cannot teach it."
                findings.add("entities of types absent from training", place, detail)


def tree_fault(heads: Sequence[int] | None) -> str | None:
    """Why the heads form no tree, or None if they do. All must lie within the sentence."""
    if heads is None:
        return "the sentence has no tree, but others have."
    if (roots := heads.count(0)) != 1:
        return f"the tree has {roots} roots."
    reached_by = [-1] + [0] * len(heads)
    for first in range(1, len(heads) + 1):
        word = first
        while not reached_by[word]:
            reached_by[word], word = first, heads[word - 1]
        if reached_by[word] == first:
            return f"word {word} is its own ancestor."
    return None
