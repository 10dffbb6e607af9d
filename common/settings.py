"""Typed settings, gathered from a preset or TOML file, `--set` overrides and flags."""

import tomllib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from entitype.common.errors import InputError
from entitype.common.text import read_text

Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    """A group of settings: immutable, and strict about unknown names."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


def load_settings(
    kind: type[S],
    *,
    presets: Mapping[str, Path] | None = None,
    config: str | None = None,
    overrides: Iterable[str] = (),
    flags: Mapping[str, Any] | None = None,
) -> S:
    """Build checked settings. Later sources win: defaults, `config`, `overrides`, `flags`.

    `config` is a preset's name or a TOML file, which may start from a preset with
    `extends = "NAME"`. Keys of `overrides` and `flags` are dotted; a flag of None was not given.
    """
    values = _read_config(config, presets or {}) if config else {}
    for override in overrides:
        values = merge(values, _nest(*_parse_override(override)))
    for key, value in (flags or {}).items():
        if value is not None:
            values = merge(values, _nest(key, value))
    return check_settings(kind, values, source=config)


def check_settings(kind: type[S], values: Mapping[str, Any], *, source: str | None = None) -> S:
    """Validate `values`, and name every wrong setting in one message."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                known = _keys(kind)
                close = get_close_matches(key, known, n=1)
                hint = f"did you mean {close[0]}?" if close else f"known: {', '.join(known)}"
                faults.append(f"there is no setting {key} ({hint})")
            else:
                reason = fault["msg"].removeprefix("Value error, ")
                faults.append(f"{key}: {reason}" if key else reason)
        where = f" (starting from {source})" if source else ""
        raise InputError(f"Wrong settings{where}: {'; '.join(faults)}") from None


def presets_in(folder: Path) -> dict[str, Path]:
    """The TOML files of a folder, by name."""
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` applied, recursively for nested tables."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = merge(merged[key], value) if both_tables else value
    return merged


def differences(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> list[str]:
    """What changed between two dumps of settings, as `model.width (96, now 128)`."""
    found = []
    for key in dict.fromkeys([*old, *new]):
        before, after = old.get(key), new.get(key)
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            found += differences(before, after, f"{prefix}{key}.")
        elif before != after:
            found.append(f"{prefix}{key} ({before}, now {after})")
    return found


def _read_config(config: str, presets: Mapping[str, Path]) -> dict[str, Any]:
    path = presets.get(config, Path(config))
    if not path.is_file():
        names = f"one of {', '.join(presets)}, or " if presets else ""
        raise InputError(f"There is no preset or file {config}. Give {names}a TOML file.")
    values = read_toml(path)
    if (parent := values.pop("extends", None)) is None:
        return values
    if str(parent) not in presets:
        raise InputError(f"{path} extends {parent!r}; the presets are {', '.join(presets)}.")
    return merge(_read_config(parent, presets), values)


def _parse_override(override: str) -> tuple[str, Any]:
    key, equals, text = override.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {override}: write it as key=value.")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), text  # a bare string needs no quotes


def _nest(dotted: str, value: Any) -> dict[str, Any]:
    key, _, rest = dotted.partition(".")
    return {key: _nest(rest, value) if rest else value}


def _keys(kind: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in kind.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys += [f"{name}.{key}" for key in _keys(field.annotation)]
        else:
            keys.append(name)
    return keys
