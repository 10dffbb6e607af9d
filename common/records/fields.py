"""Which field of a record holds what: the usual names, `--columns`, and the rule for the text."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from importlib.resources import files
from typing import Any

from entitype.common.errors import InputError
from entitype.common.records.file import RecordFile, quote_value

# Each field's values in a file's first records, without the nulls.
Sample = Mapping[str, Sequence[Any]]

SAMPLE_RECORDS = 200

_USUAL: dict[str, list[str]] = tomllib.loads(
    (files(__package__) / "fields.toml").read_text("utf-8")
)
_FILE_OR_URL = re.compile(
    r"(?i)\w+://\S+|(?:\S+ ){0,4}\S+\.(?:pdf|docx?|odt|rtf|txt|md|html?|xml|json|png|jpe?g|tiff?)"
)
_LETTER = re.compile(r"[^\W\d_]")
# Thai to Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED_WORDS = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{3}")


def normalise_field_name(name: str) -> str:
    """`Sentence #` as `sentence`, and `conll:NER` or `nerTags` as `ner` or `ner_tags`."""
    name = unicodedata.normalize("NFKC", name).rpartition(":")[2] or name
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def columns_for_role(role: str, names: Sequence[str]) -> list[int]:
    """The positions of the names that are usual for a role, surest first."""
    usual, simple = _USUAL[role], [normalise_field_name(name) for name in names]
    found = [position for position, name in enumerate(simple) if name in usual]
    return sorted(found, key=lambda position: usual.index(simple[position]))


@lru_cache(maxsize=1024)
def key_for(role: str, *keys: str) -> str:
    """The key that is the most usual name for a role, or an empty string if none is."""
    return next((keys[at] for at in columns_for_role(role, keys)), "")


def given_column(role: str, names: Sequence[str], width: int, file: RecordFile) -> int:
    """The column or key that --columns gives a role, by its number or its name."""
    given = file.options.columns[role]
    if re.fullmatch(r"-?[0-9]{1,4}", given) and 0 < abs(number := int(given)) <= width:
        return number - 1 if number > 0 else width + number
    for spelled in (str, normalise_field_name):
        if spelled(given) in (known := list(map(spelled, names[:width]))):
            return known.index(spelled(given))
    listed = ", ".join(names) or f"1 to {width}"
    raise file.error(0, f"--columns {role}={given} names no column or key. They are {listed}.")


def given_key(role: str, keys: Sequence[str], file: RecordFile) -> str:
    return keys[given_column(role, keys, len(keys), file)]


def sample_of(records: Iterable[Any], keys: Iterable[str] = ()) -> dict[str, list[Any]]:
    sample: dict[str, list[Any]] = {key: [] for key in keys}
    for record in records:
        for key, value in record.items() if isinstance(record, dict) else ():
            sample.setdefault(key, []).extend([] if value is None else [value])
    return sample


def text_field(sample: Sample, file: RecordFile) -> str:
    """The key that holds the text: `text`, or else the only field with prose.

    Among several, a `body` wins over a title or an author, and over shorter fields. A guessed field
    that holds only names of files or URLs is refused.
    """
    if "text" in file.options.columns:
        return given_key("text", list(sample), file)
    if called_text := [key for key in sample if normalise_field_name(key) == "text"]:
        return "text" if "text" in called_text else called_text[0]
    strings = {
        key: list(_strings(values))
        for key, values in sample.items()
        if key not in file.partition
        and not (is_nested(values) and (key_for("spans", key) or key_for("about", key)))
    }
    prose = [key for key in strings if has_prose(strings[key])]
    worded = [key for key in strings if any(map(_LETTER.search, strings[key])) or not sample[key]]
    bodies = [key for key in worded if key_for("body", key)]
    possible = [key for key in strings if key in prose or key in bodies]
    possible = possible or [key for key in worded if sample[key] and not is_nested(sample[key])]
    if any(key in prose for key in bodies):
        possible = [key for key in possible if not key_for("about", key)]
    if len(bodies) == 1 and bodies[0] == max(possible, key=lambda key: len("".join(strings[key]))):
        possible = bodies
    if len(possible) != 1:
        raise unclear_field_error("text", possible or list(sample), file)
    [key] = possible
    if (texts := list(filter(None, strings[key]))) and all(map(_FILE_OR_URL.fullmatch, texts)):
        raise file.error(
            0,
            f"{quote_value(key)} holds names of files or URLs, such as {quote_value(texts[0])}, "
            "and they are not opened. Put each file's text in its place, or name the field of "
            "texts with --columns text=NAME.",
        )
    return key


def unclear_field_error(
    role: str, keys: Sequence[str], file: RecordFile, more: str = ""
) -> InputError:
    listed = ", ".join(map(quote_value, keys[:12])) or "it has none"
    remedy = f"Name it with --columns {role}=NAME{more}."
    return file.error(0, f"it is unclear which field holds the {role} ({listed}). {remedy}")


def has_prose(values: Iterable[Any]) -> bool:
    """Whether any string among them has several words, unlike an id, a date or a file's name."""
    return any(
        sum(bool(_LETTER.search(word)) for word in text[:300].split()) > 1
        or _UNSPACED_WORDS.search(text[:300])
        for text in _strings(values)
    )


def is_nested(values: Sequence[Any]) -> bool:
    return mostly(values, lambda value: isinstance(value, list | dict))


def mostly(values: Sequence[Any], test: Callable[[Any], object]) -> bool:
    return sum(bool(test(value)) for value in values) > len(values) / 2


def _strings(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, list | dict):
            yield from _strings(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str):
            yield value
