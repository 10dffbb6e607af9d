"""A recipe: one TOML file that describes the whole chain."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from entitype.common.settings import Settings, load_settings, merge, presets_in, read_toml
from entitype.launch.chain.resources import SlurmSettings
from entitype.launch.download.settings import Date, Dump

RECIPES = presets_in(Path(__file__).parents[1] / "recipes")


def _resolve(name: str) -> str:
    """`package:NAME/PATH` is a file that an installed package ships."""
    if not name.startswith("package:"):
        return str(Path(name).expanduser()) if name.startswith("~") else name
    package, _, path = name.removeprefix("package:").partition("/")
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise ValueError(f"the package {package} is not installed")
    return str(Path(spec.origin).parent / path)


File = Annotated[str, AfterValidator(_resolve)]
Files = Annotated[tuple[File, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
FilePair = Annotated[
    tuple[File, File], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)
]


class DownloadTable(Dump):
    wikidata: Date | None = None
    folder: File | None = None


class StageTable(Settings):
    """Besides its own keys, a stage's table takes every setting of that stage's command."""

    model_config = ConfigDict(extra="allow")

    config: File | None = None

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class CorpusTable(StageTable):
    dumps: Files = ()
    types: Files = ()
    beam: tuple[str, ...] = ()


class PretrainTable(StageTable):
    corpus: File | None = None
    backbone: File | None = None
    probe: FilePair | None = None
    ranks: Annotated[int, Field(ge=1)] | Literal["gpu"] = 1


class LabelsTable(Settings):
    """The corpus's own labels, for the taggers whose `train` is "corpus"."""

    types: Literal["coarse", "fine"] = "coarse"
    sentences: int = Field(100_000, ge=2)


class TaggerTable(StageTable):
    train: File | None = None
    dev: File | None = None
    test: File | None = None
    teacher: File | None = None
    find: Files = ()
    text: Files = ()
    corpus_sentences: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _text_has_a_teacher(self) -> Self:
        if (self.text or self.corpus_sentences) and not self.teacher:
            raise ValueError("text and corpus_sentences are for a teacher to label, so name one")
        return self


class Recipe(Settings):
    out: File
    seed: int | None = Field(None, ge=0)
    download: DownloadTable | None = None
    corpus: CorpusTable | None = None
    pretrain: PretrainTable | None = None
    labels: LabelsTable = LabelsTable()
    every_tagger: dict[str, Any] = Field(default_factory=dict)
    taggers: dict[str, TaggerTable] = Field(default_factory=dict)
    slurm: SlurmSettings = SlurmSettings()

    @model_validator(mode="before")
    @classmethod
    def _share_tagger_settings(cls, values: dict[str, Any]) -> dict[str, Any]:
        shared, taggers = values.get("every_tagger", {}), values.get("taggers", {})
        if not isinstance(shared, dict) or not isinstance(taggers, dict):
            return values
        for name, table in taggers.items():
            if not isinstance(table, dict) or not re.fullmatch(r"\w[\w.+-]*", name):
                raise ValueError(
                    f"taggers.{name}: give each tagger a table with a plain name, such as "
                    "[taggers.news], and put what they share under [every_tagger]"
                )
        return {**values, "taggers": {name: merge(shared, own) for name, own in taggers.items()}}

    @model_validator(mode="after")
    def _stages_fit_together(self) -> Self:
        if not (self.download or self.corpus or self.pretrain or self.taggers):
            raise ValueError("it has none of [download], [corpus], [pretrain] and [taggers.NAME]")
        if self.corpus and not (self.corpus.dumps or self.download):
            raise ValueError("[corpus] needs corpus.dumps, or a [download] table")
        if self.pretrain and bool(self.corpus) == bool(self.pretrain.corpus):
            raise ValueError("[pretrain] needs either a [corpus] table or pretrain.corpus")
        return self


def load_recipe(
    name: str,
    config: str | None = None,
    overrides: Iterable[str] = (),
    flags: Mapping[str, Any] | None = None,
    encoding: str | None = None,
) -> Recipe:
    """Later sources win: the recipe, the file `config`, `overrides`, `flags`.

    `encoding` applies to every stage that reads text.
    """
    changes = [*as_overrides(read_toml(Path(config)) if config else {}), *overrides]
    load = partial(load_settings, Recipe, presets=RECIPES, config=name, overrides=changes)
    recipe = load(flags=flags)
    if not encoding:
        return recipe
    stages = {"corpus": recipe.corpus, "pretrain": recipe.pretrain}
    keys = ["every_tagger.read.encoding", *(f"{name}.encoding" for name in stages if stages[name])]
    return load(flags={**(flags or {}), **dict.fromkeys(keys, encoding)})


def as_overrides(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield a table's values as `--set` arguments."""
    for key, value in table.items():
        if isinstance(value, Mapping) and value and all(map(str.isidentifier, value)):
            yield from as_overrides(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_toml(value)}"


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_toml, value))}]"
    # JSON writes these values as TOML does, except for one control character.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", r"\u007f")
