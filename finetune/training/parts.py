"""The labelled files of a training run, and their split into train, dev and test sentences."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest

from entitype.common.arrays import Integers
from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.hub import public_name
from entitype.finetune.models.soft_labels import SoftLabelled
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.training.held_out import hold_out
from entitype.formats.labelled import ReadOptions, read_sentences
from entitype.formats.labelled.automatic_labels import has_automatic_labels
from entitype.formats.labelled.check import Named, find_faults
from entitype.formats.sentences import Sentence

_MOST_SHARE_OF_NEW = 1 / 3


@dataclass(frozen=True)
class DataPart:
    """The `chosen` sentences of some files, read as one. The rest are there as context.

    `ends` is the index at which each file ends, if the part was read from files. For each sentence,
    `supplied` may name types whose entities are another tagger's predictions, which scores ignore.
    If `file` repeats sentences on purpose, `originals` has each of them once.
    """

    paths: Sequence[Path | str]
    file: Sequence[Sentence]
    chosen: Integers
    ends: Sequence[int] = ()
    supplied: Sequence[frozenset[str]] = ()
    teacher: str = ""
    originals: Sequence[Sentence] = ()
    is_automatic: bool = False
    """Whether a program made its labels."""

    @classmethod
    def of(cls, paths: Sequence[Path | str], file: Sequence[Sentence]) -> "DataPart":
        return cls(paths, file, np.arange(len(file)))

    @classmethod
    def read(cls, paths: Sequence[Path | str], options: ReadOptions) -> "DataPart":
        files = [read_sentences(path, options) for path in paths]
        return replace(
            cls.of(paths, joined(files)),
            ends=list(accumulate(map(len, files))),
            is_automatic=any(has_automatic_labels(path, options) for path in paths),
        )

    @property
    def files(self) -> list[Named]:
        if not self.ends:
            return [(self.name, self.file)]
        edges = zip(self.paths, pairwise([0, *self.ends]), strict=True)
        return [(str(path), self.file[start:end]) for path, (start, end) in edges]

    @property
    def name(self) -> str:
        return " + ".join(map(str, self.paths))

    @property
    def sentences(self) -> list[Sentence]:
        return [self.file[number] for number in self.chosen]

    @property
    def fingerprint(self) -> str:
        fields = [
            (s.tokens, s.entities, s.document, s.pos, s.heads, s.relations) for s in self.file
        ]
        tag_probabilities = [
            xxh3_64_hexdigest(s.tag_probabilities.tobytes())
            for s in self.file
            if isinstance(s, SoftLabelled)
        ]
        return fingerprint(fields, self.chosen.tolist(), *tag_probabilities)

    def describe(self) -> dict[str, str | int]:
        sentences = self.sentences
        return {
            "file": " + ".join(Path(path).name for path in self.paths),
            "sentences": len(sentences),
            "tokens": sum(len(sentence.tokens) for sentence in sentences),
            "entities": sum(len(sentence.entities) for sentence in sentences),
            **({"teacher": public_name(self.teacher)} if self.teacher else {}),
            **({"labels": "automatic"} if self.is_automatic else {}),
        }

    def changed(self, change: Callable[[Sequence[Sentence]], Sequence[Sentence]]) -> "DataPart":
        return replace(self, file=change(self.file))


def joined(files: Iterable[Sequence[Sentence]]) -> list[Sentence]:
    """Concatenate files, renumbering their documents so that they stay distinct."""
    whole: list[Sentence] = []
    first = 0
    for file in files:
        whole += [
            s if s.document is None else replace(s, document=first + s.document) for s in file
        ]
        first += 1 + max((s.document for s in file if s.document is not None), default=-1)
    return whole


def read_files(
    train: Sequence[Path | str],
    dev: Path | str | None,
    test: Path | str | None,
    options: ReadOptions,
) -> dict[str, DataPart]:
    """Read whichever of `train`, `dev` and `test` is given, and warn of faults in the files."""
    if len({Path(path).resolve() for path in train}) < len(train):
        raise InputError("--train names the same file twice. Give it once.")
    paths = {"train": train, "dev": dev and [dev], "test": test and [test]}
    files = {role: DataPart.read(own, options) for role, own in paths.items() if own}
    training_file = (files["train"].name, files["train"].file) if train else None
    for role, part in files.items():
        for file in part.files:
            find_faults(file, None if role == "train" else training_file).warn()
    return files


def choose_parts(
    files: Mapping[str, DataPart], settings: TaggerSettings, seen: Set[int] | None = None
) -> dict[str, DataPart]:
    """Return the parts `train` and `dev`, and `test` if it has a file.

    `seen` holds the indices of the training sentences that a base tagger may have learned.
    """
    parts, whole = dict(files), files["train"]
    chosen, held = choose_sentences(whole.file, settings, has_dev="dev" in files, seen=seen)
    if not len(chosen):
        raise InputError(f"{whole.name} has too few sentences for both training and validation.")
    if len(held):
        parts["dev"] = replace(whole, chosen=held)
    parts["train"] = replace(whole, chosen=chosen)

    if not any(sentence.entities for sentence in parts["train"].sentences):
        raise InputError(
            f"The training sentences of {whole.name} hold no entities. "
            "`entitype check` shows how the file is read."
        )
    return {role: parts[role] for role in ("train", "dev", "test") if role in parts}


def choose_sentences(
    file: Sequence[Sentence],
    settings: TaggerSettings,
    *,
    has_dev: bool,
    seen: Set[int] | None = None,
) -> tuple[Integers, Integers]:
    """Return the indices of the sentences to train on, and of those that are held out as dev."""
    non_empty = np.flatnonzero([len(sentence.tokens) for sentence in file])
    order = np.random.default_rng(settings.seed).permutation(non_empty)
    fair, share = non_empty, settings.held_out_share
    new = [] if seen is None else [number for number in non_empty.tolist() if number not in seen]
    if new[1:] and any(file[number].entities for number in new):
        fair = np.array(new)
        share = min(share * len(non_empty) / len(new), max(share, _MOST_SHARE_OF_NEW))
    if has_dev:
        held = order[:0]
    elif settings.held_out == "sentences":
        held = np.sort(order[np.isin(order, fair)][: max(1, round(share * len(fair)))])
    else:
        held = fair[hold_out([file[number] for number in fair.tolist()], settings.seed, share)]
    return np.sort(order[~np.isin(order, held)][: settings.sentences]), held
