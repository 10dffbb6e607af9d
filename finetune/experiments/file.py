"""Reading an experiment's TOML file: checking it and filling in its variables."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, NonNegativeInt

from entitype.common.errors import InputError
from entitype.common.settings import Settings, check_settings, load_settings, read_toml
from entitype.finetune.settings import TaggerSettings

_VARIABLE = re.compile(r"\{([^\W\d][\w-]*)\}")


def _counted(seeds: Any) -> Any:
    """Turn a number of seeds, which is a string if it came from a variable, into a list."""
    if isinstance(seeds, list | tuple):
        return seeds
    return list(range(int(seeds))) if str(seeds).isdecimal() else []


def _distinct(seeds: tuple[int, ...]) -> tuple[int, ...]:
    if not seeds or len(set(seeds)) < len(seeds):
        raise ValueError("give how many, or a list of different seeds")
    return seeds


Seeds = Annotated[tuple[NonNegativeInt, ...], BeforeValidator(_counted), AfterValidator(_distinct)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Overrides(Settings):
    """Changes to a tagger's settings. Any key that is not named here is one of those settings."""

    model_config = ConfigDict(extra="allow")

    config: str | None = None
    add: Names = ()
    remove: Names = ()
    seeds: Seeds | None = None


class CorpusEntry(Overrides):
    train: str
    dev: str | None = None
    test: str | None = None
    out_of_domain: dict[str, str] = Field(default_factory=dict)


class SystemEntry(Overrides):
    against: str | None = None
    corpora: Names | None = None
    paper: float | dict[str, float] | None = None


class ExperimentFile(Settings):
    title: str
    notes: str = ""
    seeds: Seeds = (0, 1, 2)
    pretraining_corpus: str = ""
    settings: Overrides = Overrides()
    corpora: dict[str, CorpusEntry] = Field(min_length=1)
    systems: dict[str, SystemEntry] = Field(default_factory=dict)
    grid: dict[str, Any] = Field(default_factory=dict)
    greedy: dict[str, Names] = Field(default_factory=dict)


def read_experiment(path: Path, overrides: Iterable[str] = ()) -> tuple[ExperimentFile, Overrides]:
    """Return the file, and those `--set` overrides that name none of its variables."""
    values = {"title": path.stem, **read_toml(path)}
    declared = values.pop("variables", {})
    if not isinstance(declared, dict):
        raise InputError(f"{path}: write variables as a [variables] table.")
    if taken := declared.keys() & {*TaggerSettings.model_fields, *Overrides.model_fields}:
        raise InputError(f"{path}: the variable {min(taken)} has a setting's name. Rename it.")

    rest = []
    for override in overrides:
        key, equals, text = override.partition("=")
        if equals and key.strip() in declared:
            declared[key.strip()] = text
        elif equals and key.strip() == "pretraining_corpus":
            values["pretraining_corpus"] = text
        else:
            rest.append(override)

    variables: dict[str, str] = {}
    for name, value in declared.items():
        text = _filled(str(value), variables, path)
        variables[name] = str(Path(text).expanduser()) if text.startswith("~/") else text
    file = check_settings(ExperimentFile, _filled(values, variables, path), source=str(path))
    return file, load_settings(Overrides, overrides=rest)


def _filled(value: Any, variables: Mapping[str, str], path: Path) -> Any:
    def look_up(match: re.Match[str]) -> str:
        if match[1] not in variables:
            raise InputError(f"{path} uses {match[0]} before [variables] defines it. Add it there.")
        return variables[match[1]]

    if isinstance(value, dict):
        return {key: _filled(inner, variables, path) for key, inner in value.items()}
    if isinstance(value, list):
        return [_filled(inner, variables, path) for inner in value]
    return _VARIABLE.sub(look_up, value) if isinstance(value, str) else value
