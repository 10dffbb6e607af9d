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
from entitype.finetune.distillation.overlap import LabelledText
from entitype.finetune.distillation.similar import similar_sentences
from entitype.finetune.distillation.swapping import varied_copies
from entitype.finetune.distillation.teacher import Teacher
from entitype.finetune.settings import DEFAULT_FEATURES, TaggerSettings
from entitype.finetune.tagger.scores import dev_key, score_key
from entitype.finetune.training.defaults import under
from entitype.finetune.training.held_out import hold_out
from entitype.finetune.training.missing_labels import (
    check_supply,
    supplied,
    types_in,
)
from entitype.finetune.training.origin import find_origin
from entitype.finetune.training.parts import Part, joined, read_files
from entitype.finetune.training.run import check_output, train_on
from entitype.finetune.training.small_data_defaults import suited_to_student
from entitype.formats.documents.inputs import batches_to_tag
from entitype.formats.documents.plain import unwrapped
from entitype.formats.evaluation import score
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.reading import counted
from entitype.formats.sentences import Sentence

# Labelled sentences are repeated until they are this share of the teacher's, but not for ever.
_GOLD_SHARE, _MOST_REPEATS = 0.1, 24
_JUDGES, _JUDGES_SHARE = 1000, 0.1
_FEWEST_SENTENCES = 2  # one to learn from, and one to judge by
_TIMED_WORDS = 10_000


@dataclass(frozen=True)
class Material:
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


class Standing(NamedTuple):
    """A tagger's F1 on each labelled file, and the words a second in which it tags plain text."""

    f1: dict[str, float]
    speed: float


def distill(
    name: str,
    material: Material,
    settings: TaggerSettings,
    out: Path,
    *,
    find: Mapping[str, str] | None = None,
) -> tuple[Standing, Standing]:
    """Train, or resume, and return how the teacher and the student stand."""
    if settings.start_from and not isinstance(find_origin(settings.start_from), Path):
        raise InputError(f"A student can start from a tagger, and {settings.start_from} is none.")
    labelled = [*material.train, material.dev, material.test]
    check_output(settings, out, [listed_file(name) or name, *material.unlabelled, *labelled])
    corpus = material.corpus and Corpus.open(material.corpus)
    for_text = for_labelled = settings.read
    if material.texts and any(labelled):
        for_text, for_labelled = settings.read.shared_out()
    files = read_files(material.train, material.dev, material.test, for_labelled)
    device = job_device(settings.device)
    teacher = Teacher.load(name, settings.device, find, settings.read)
    _check_types(teacher.tagger, name, files)
    check_supply(settings.supply, teacher.tagger.types, name)

    gold = files["train"].file if material.train else []
    sources = [one for path in material.texts for one in _read(path, teacher, material, for_text)]
    if corpus:
        chosen = similar_sentences(corpus, gold, count=material.sentences)
        sources.append(teacher.split(chosen))
    known = LabelledText(sentence for part in files.values() for sentence in part.file)
    unlabelled = [s for s in joined(sources) if s.tokens and s not in known]
    names = ", ".join(map(str, material.unlabelled))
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
        gold = supplied(files["train"], lambda f: supply - types_in(f), name, teacher.spans).file

    parts = files | _parts(name, material, gold, soft_labelled, settings.seed)
    metrics = train_on(parts, _suited(settings, material.corpus, len(parts["train"].file)), out)
    teachers = {
        score_key(role, part.is_automatic): score(part.file, teacher.spans(part.file)).f1
        for role, part in files.items()
        if role != "train"
    }
    students = {key: metrics[key]["f1"] for key in [*teachers, dev_key(metrics)]}
    return (
        Standing(teachers, _speed(teacher.tagger, soft_labelled)),
        Standing(students, _speed(Tagger.load(out, device), soft_labelled)),
    )


def _check_types(teacher: Tagger, name: str, files: dict[str, Part]) -> None:
    train = files.get("train")
    if train and (unknown := sorted(types_in(train.file) - set(teacher.types))):
        raise InputError(
            f"{train.name} labels {', '.join(unknown)}, but {name} knows only "
            f"{', '.join(teacher.types)}, and would teach that there is no other. "
            "Train a teacher on that file, or leave out --train."
        )


def _read(
    path: Path, teacher: Teacher, material: Material, options: ReadOptions
) -> Iterator[list[Sentence]]:
    """Whatever `tag` reads. Labels and trees that it may have are dropped."""
    for batch in batches_to_tag(path, options, paragraphs=material.join_lines):
        texts = [item for item in batch if isinstance(item, str)]
        texts = list(map(unwrapped, texts)) if material.join_lines else texts
        split = (item for item in batch if isinstance(item, Sentence))
        yield teacher.split(texts) + [Sentence(s.tokens, document=s.document) for s in split]


def _parts(
    teacher: str,
    material: Material,
    gold: Sequence[Sentence],
    soft_labelled: Sequence[Sentence],
    seed: int,
) -> dict[str, Part]:
    """Without a dev file, some of the teacher's sentences judge, and no labelled one is lost."""
    parts = {}
    if not material.dev:
        held = set(
            hold_out(soft_labelled, seed, min(_JUDGES_SHARE, _JUDGES / len(soft_labelled))).tolist()
        )
        judges = Part.of(material.unlabelled, [soft_labelled[number] for number in sorted(held)])
        parts["dev"] = replace(judges, is_automatic=True)
        soft_labelled = [
            sentence for number, sentence in enumerate(soft_labelled) if number not in held
        ]
    repeats = round(np.clip(_GOLD_SHARE * len(soft_labelled) / max(1, len(gold)), 1, _MOST_REPEATS))
    paths: list[Path | str] = [*material.unlabelled, *material.train]
    copies = varied_copies(gold, soft_labelled, count=repeats, seed=seed)
    train = Part.of(paths, joined([soft_labelled, *copies]))
    return {"train": replace(train, teacher=teacher, originals=[*soft_labelled, *gold]), **parts}


def _suited(given: TaggerSettings, corpus: Path | None, sentences: int) -> TaggerSettings:
    """The corpus's name table joins the default features."""
    suited = suited_to_student(sentences)
    if corpus:
        suited["features"] = [*DEFAULT_FEATURES[given.model], f"names:{corpus}"]
    return under(suited, given)


def _speed(tagger: Tagger, sentences: Sequence[Sentence]) -> float:
    sizes = list(accumulate(len(sentence.tokens) for sentence in sentences))
    count = min(len(sizes), 1 + int(np.searchsorted(sizes, _TIMED_WORDS)))
    texts = [" ".join(sentence.tokens) for sentence in sentences[:count]]
    tagger.tag(texts[:1])  # the first call sets things up
    started = time.perf_counter()
    tagger.tag(texts)
    return sizes[count - 1] / (time.perf_counter() - started)
