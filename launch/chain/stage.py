"""One stage of a recipe: a command line, and a key of all that decides its result."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Any

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.settings import Settings
from entitype.launch.chain.recipe import (
    Recipe,
    as_overrides,
)


class StageKind(StrEnum):
    DOWNLOAD = "download"
    CORPUS = "corpus"
    PRETRAIN = "pretrain"
    LABELS = "labels"
    TAGGERS = "taggers"


@dataclass(frozen=True)
class Stage:
    """`result` is the file that the command writes last. `check` validates the inputs up front."""

    name: str
    kind: StageKind
    arguments: tuple[str, ...]
    result: Path
    key: str
    after: tuple["Stage", ...] = ()
    check: Callable[[], object] = lambda: None
    settings: Settings | None = None
    program: str = ""
    """The entitype subcommand, if it is not the name of the `kind`."""

    @property
    def command(self) -> list[str]:
        return [*(self.program or self.kind.value).split(), *self.arguments]


def find_corpus(recipe: Recipe, corpus: Stage | None, reader: str) -> tuple[Path, str | None]:
    """Return the corpus's folder, and its fingerprint if this recipe does not build it."""
    from entitype.common.shards import Corpus

    if corpus:
        return corpus.result.parent, None
    if not recipe.pretrain:
        raise InputError(f"{reader} needs a [corpus] table, or pretrain.corpus.")
    folder = Path(str(recipe.pretrain.corpus))
    return folder, Corpus.open(folder).fingerprint


def seeded_overrides(recipe: Recipe, values: Mapping[str, Any]) -> list[str]:
    return list(as_overrides({**({} if recipe.seed is None else {"seed": recipe.seed}), **values}))


def as_options(**values: object) -> tuple[str, ...]:
    """`--name value` for each value that is given, and for each item of a list."""
    return tuple(
        word
        for name, value in values.items()
        for item in (value if isinstance(value, list | tuple) else [value])
        if item is not None
        for word in (f"--{name}", str(item))
    )


def stage_key(settings: object, inputs: Iterable[str] = ()) -> str:
    """Return a fingerprint of a stage's settings and inputs.

    An input may be a file, a folder, `FOLDER:split`, or a hub id, which has no content to hash. A
    corpus's manifest stands for its shards.
    """
    from entitype.common.shards import CORPUS, NAMES_FILE
    from entitype.pipeline import storage

    def contents(name: str) -> list[str]:
        path = Path(name).expanduser()
        if not storage.is_local(name):
            return [storage.identity(name)]
        if not path.exists():
            path = path.with_name(path.name.partition(":")[0] or path.name)
        if (path / NAMES_FILE).is_file():
            path /= CORPUS.file_name
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        return [storage.identity(str(file)) for file in files if file.is_file()]

    return fingerprint(version("entitype"), settings, [contents(name) for name in inputs])
