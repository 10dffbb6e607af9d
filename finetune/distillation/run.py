"""From a teacher and unlabelled text to a student's folder."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from entitype.common.errors import InputError
from entitype.common.names import listed_file
from entitype.common.progress import note, warn
from entitype.common.shards import Corpus
from entitype.common.tensors.devices import job_device
from entitype.finetune.api import Tagger
from entitype.finetune.distillation.augmentation import augmented_copies
from entitype.finetune.distillation.overlap import LabelledText
from entitype.finetune.distillation.similar import sentences_about, similar_sentences
from entitype.finetune.distillation.teacher import Teacher
from entitype.finetune.settings import DEFAULT_FEATURES, TaggerSettings
from entitype.finetune.tagger.scores import dev_key, score_key
from entitype.finetune.training.base_tagger import find_base_tagger
from entitype.finetune.training.defaults import over_defaults
from entitype.finetune.training.held_out import hold_out
from entitype.finetune.training.missing_labels import (
    check_supply,
    types_in,
    with_missing_labels,
)
from entitype.finetune.training.parts import DataPart, joined, read_files
from entitype.finetune.training.run import check_output, train_on
from entitype.finetune.training.small_data_defaults import student_defaults
from entitype.formats.documents.inputs import batches_to_tag
from entitype.formats.documents.plain import unwrapped
from entitype.formats.evaluation import score
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.reading import counted
from entitype.formats.sentences import Sentence

# Labelled sentences are repeated until they are this share of the teacher's, up to a limit.
_GOLD_SHARE, _MOST_REPEATS = 0.1, 24
_DEV_SENTENCES, _DEV_SHARE = 1000, 0.1
_FEWEST_SENTENCES = 2  # one for training, and one for dev
_TIMED_WORDS = 10_000


@dataclass(frozen=True)
class DistillationData:
    """The unlabelled text is `texts`, and the `sentences` of `corpus` most like `train`."""

    corpus: Path | None
    sentences: int
    texts: Sequence[Path]
    train: Sequence[str]
    dev: str | None
    test: str | None
    join_lines: bool

    @property
    def unlabelled(self) -> list[Path]:
        return [*self.texts, *([self.corpus] if self.corpus else [])]


class TaggerScores(NamedTuple):
    """A tagger's F1 on each labelled file, and its speed on plain text in words a second."""

    f1: dict[str, float]
    speed: float


def distill(
    name: str,
    data: DistillationData,
    settings: TaggerSettings,
    out: Path,
    *,
    find: Mapping[str, str] | None = None,
) -> tuple[TaggerScores, TaggerScores]:
    """Train a student, or resume, and return the teacher's scores and the student's."""
    if settings.start_from and not isinstance(find_base_tagger(settings.start_from), Path):
        raise InputError(
            f"A student can start from a tagger, and {settings.start_from} is not one."
        )
    labelled = [*data.train, data.dev, data.test]
    check_output(settings, out, [listed_file(name) or name, *data.unlabelled, *labelled])
    corpus = data.corpus and Corpus.open(data.corpus)
    for_text = for_labelled = settings.read
    if data.texts and any(labelled):
        for_text, for_labelled = settings.read.for_text_and_labels()
    files = read_files(data.train, data.dev, data.test, for_labelled)
    device = job_device(settings.device)
    teacher = Teacher.load(name, settings.device, find, settings.read)
    _check_types(teacher.tagger, name, files)
    check_supply(settings.supply, teacher.tagger.types, name)

    gold = files["train"].file if data.train else []
    sources = [one for path in data.texts for one in _read(path, teacher, data, for_text)]
    if corpus:
        examples = gold or (sentences_about(corpus, find.values()) if find else [])
        chosen = similar_sentences(corpus, examples, count=data.sentences)
        sources.append(teacher.split(chosen))
    known = LabelledText(sentence for part in files.values() for sentence in part.file)
    unlabelled = [s for s in joined(sources) if s.tokens and s not in known]
    names = ", ".join(map(str, data.unlabelled))
    if len(unlabelled) < _FEWEST_SENTENCES:
        beyond = " beyond the labelled files'" * bool(files)
        raise InputError(f"{names} has {counted(len(unlabelled), 'sentences')}{beyond}. Give more.")
    note(f"{name} labels {len(unlabelled):,} sentences.")
    soft_labelled = teacher.labelled(unlabelled)
    if not types_in(soft_labelled):
        raise InputError(f"{name} finds no entity in {names}, so it has nothing to teach.")
    if gold:
        supply = frozenset(settings.supply)
        if absent := sorted(set(teacher.tagger.types) - types_in(gold) - supply):
            warn(
                f"{files['train'].name} labels no {', '.join(absent)}, so it teaches that its text "
                f"has none. If they were only left unmarked, add --supply {','.join(absent)}."
            )
        gold = with_missing_labels(
            files["train"], lambda f: supply - types_in(f), name, teacher.spans
        ).file

    parts = files | _parts(name, data, gold, soft_labelled, settings.seed)
    metrics = train_on(
        parts, _student_settings(settings, data.corpus, len(parts["train"].file)), out
    )
    teachers = {
        score_key(role, part.is_automatic): score(part.file, teacher.spans(part.file)).f1
        for role, part in files.items()
        if role != "train"
    }
    students = {key: metrics[key]["f1"] for key in [*teachers, dev_key(metrics)]}
    return (
        TaggerScores(teachers, _speed(teacher.tagger, soft_labelled)),
        TaggerScores(students, _speed(Tagger.load(out, device), soft_labelled)),
    )


def _check_types(teacher: Tagger, name: str, files: dict[str, DataPart]) -> None:
    train = files.get("train")
    if train and (unknown := sorted(types_in(train.file) - set(teacher.types))):
        raise InputError(
            f"{train.name} labels {', '.join(unknown)}, but {name} knows only "
            f"{', '.join(teacher.types)}, and would teach that there is no other. "
            "Train a teacher on that file, or leave out --train."
        )


def _read(
    path: Path, teacher: Teacher, data: DistillationData, options: ReadOptions
) -> Iterator[list[Sentence]]:
    """Read any file that `tag` reads, and drop any labels and trees that it has."""
    for batch in batches_to_tag(path, options, paragraphs=data.join_lines):
        texts = [item for item in batch if isinstance(item, str)]
        texts = list(map(unwrapped, texts)) if data.join_lines else texts
        split = (item for item in batch if isinstance(item, Sentence))
        yield teacher.split(texts) + [Sentence(s.tokens, document=s.document) for s in split]


def _parts(
    teacher: str,
    data: DistillationData,
    gold: Sequence[Sentence],
    soft_labelled: Sequence[Sentence],
    seed: int,
) -> dict[str, DataPart]:
    """Build the training data. Without a dev file, hold out some of the teacher's sentences."""
    parts = {}
    if not data.dev:
        held = set(
            hold_out(
                soft_labelled, seed, min(_DEV_SHARE, _DEV_SENTENCES / len(soft_labelled))
            ).tolist()
        )
        dev = DataPart.of(data.unlabelled, [soft_labelled[number] for number in sorted(held)])
        parts["dev"] = replace(dev, is_automatic=True)
        soft_labelled = [
            sentence for number, sentence in enumerate(soft_labelled) if number not in held
        ]
    repeats = round(np.clip(_GOLD_SHARE * len(soft_labelled) / max(1, len(gold)), 1, _MOST_REPEATS))
    paths: list[Path | str] = [*data.unlabelled, *data.train]
    copies = augmented_copies(gold, soft_labelled, count=repeats, seed=seed)
    train = DataPart.of(paths, joined([soft_labelled, *copies]))
    return {"train": replace(train, teacher=teacher, originals=[*soft_labelled, *gold]), **parts}


def _student_settings(given: TaggerSettings, corpus: Path | None, sentences: int) -> TaggerSettings:
    """Apply a student's defaults, which add the corpus's name table to the usual features."""
    defaults = student_defaults(sentences)
    if corpus:
        defaults["features"] = [*DEFAULT_FEATURES[given.model], f"names:{corpus}"]
    return over_defaults(defaults, given)


def _speed(tagger: Tagger, sentences: Sequence[Sentence]) -> float:
    sizes = list(accumulate(len(sentence.tokens) for sentence in sentences))
    count = min(len(sizes), 1 + int(np.searchsorted(sizes, _TIMED_WORDS)))
    texts = [" ".join(sentence.tokens) for sentence in sentences[:count]]
    tagger.tag(texts[:1])  # the first call sets things up
    started = time.perf_counter()
    tagger.tag(texts)
    return sizes[count - 1] / (time.perf_counter() - started)
