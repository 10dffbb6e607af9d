"""Which keys of JSON or Parquet records hold the words and the labels."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from entitype.common.records.fields import (
    columns_for_role,
    given_key,
    key_for,
    mostly,
    sample_of,
    text_field,
)
from entitype.formats.labelled.readers.spans import written_spans
from entitype.formats.labelled.readers.tag_column import (
    TagColumn,
    TagKind,
    choose_tag_column,
    tag_kind,
)
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.tags import is_tag

_Test = Callable[[Any], bool]


def detect_fields(sample: Sequence[dict[str, Any]], source: SentenceFile) -> dict[str, str]:
    """Each role's key."""
    values, chosen = sample_of(sample), source.options.columns
    given = [role for role in chosen if chosen[role] != "none"]
    keys = {role: given_key(role, list(values), source) for role in given}

    def find(role: str, fits: _Test, *, unnamed: _Test | None = None, names: str = "") -> None:
        """Take the best-named key whose values mostly fit; or else the only `unnamed` one."""
        free = [key for key in values if key not in keys.values() and values[key]]
        free = [key for key in free if mostly([v for v in values[key] if v] or values[key], fits)]
        usual = [free[at] for at in columns_for_role(names or role, free)]
        filled = [key for key in free if any(values[key])]
        others = [
            key for key in filled if unnamed and mostly([v for v in values[key] if v], unnamed)
        ]
        best = [key for key in usual if key in filled] or (others if len(others) == 1 else usual)
        if best and role not in chosen:
            keys[role] = best[0]

    if "text" not in keys or "tag" in keys:
        find("word", lambda value: isinstance(value, list))
    strings = {key: own for key, own in values.items() if _are_texts(key, own)}
    if not keys.keys() & {"word", "text"} and not key_for("text", *strings):
        find("word", _is_words, unnamed=_is_words, names="text")
    if "word" in keys and "word" not in chosen:
        find("text", lambda value: isinstance(value, str))
    elif not keys.keys() & {"word", "text"} and strings:
        keys["text"] = text_field(strings, source)
    if not keys.keys() & {"word", "text"}:
        raise source.error(
            0,
            f"no key holds tokens or a text (keys: {', '.join(values) or 'none'}). "
            "Name it with --columns word=KEY or --columns text=KEY.",
        )
    find("document", lambda value: isinstance(value, int | str))
    if "word" in keys:
        find("head", lambda value: _is_list(value, (int, float, str)))
        for role in ("pos", "relation"):
            find(role, lambda value: _is_list(value, (int, str)))
    if not chosen.keys() & {"tag", "spans"} and (tags := _tag_key(values, keys, source)):
        keys["tag"] = tags
    if "tag" not in keys and chosen.get("tag") != "none":
        find("spans", _is_spans, unnamed=_has_labels)
        if "spans" not in keys and source.default_type:
            find("spans", _is_spans, names="bare_spans")
    if source.wants_labels and not keys.keys() & {"tag", "spans"}:
        raise source.error(
            0,
            f"no key holds tags or spans (keys: {', '.join(values)}). Name it with --columns "
            "tag=KEY or --columns spans=KEY, or pass --columns tag=none for a file without labels.",
        )
    return keys


def split_tags(value: str) -> list[str]:
    """Split a sentence's tags, which commas or spaces separate in one string."""
    return value.replace(",", " ").split()


def _tag_key(
    values: dict[str, list[Any]], keys: dict[str, str], source: SentenceFile
) -> str | None:
    names = [key for key in values if key not in keys.values()]
    usual, found = columns_for_role("tag", names), []
    tokens = sum(len(v) for v in values.get(keys.get("word", ""), []) if isinstance(v, list))
    for position, key in enumerate(names):
        cells = _cells(values[key])
        listed = all(isinstance(value, list) for value in values[key]) and "word" in keys
        kind = tag_kind(cells, trusted=listed and position in usual) if cells else None
        if (
            kind
            and len(cells) >= tokens / 2
            and (position in usual or (listed and kind is not TagKind.NUMBERS))
        ):
            found.append(TagColumn(position, key, kind, cells))
    # Numbers under a name such as ner_tags beat phrase chunks that are spelled out.
    found = [column for column in found if column.kind is not TagKind.CHUNKS] or found
    best = choose_tag_column(found, names, source)
    return best.key if best else None


def _cells(values: Sequence[Any]) -> list[str]:
    """All the tags in a key's values; none if they are no lists of tags."""
    lists = [split_tags(value) if isinstance(value, str) else value for value in values]
    if not all(_is_list(value, (str, int, float, type(None))) for value in lists):
        return []
    return ["" if tag is None else str(tag) for tags in lists for tag in tags]


def _are_texts(key: str, values: Sequence[Any]) -> bool:
    """Whether the values are mostly strings, other than strings of tags."""
    texts = [value for value in values if isinstance(value, str)]
    are_tags = key_for("tag", key) or mostly(texts, lambda t: t and all(map(is_tag, split_tags(t))))
    return 2 * len(texts) > len(values) and not are_tags


def _is_list(value: Any, kinds: tuple[type, ...]) -> bool:
    return isinstance(value, list) and all(isinstance(item, kinds) for item in value)


def _is_words(value: Any) -> bool:
    return _is_list(value, (str,)) and tag_kind(value) is None


def _is_spans(value: Any) -> bool:
    nested = isinstance(value, dict) or _is_list(value, (list, dict, type(None)))
    return nested and all(span.start >= 0 for span in islice(written_spans(value), 3))


def _has_labels(spans: Any) -> bool:
    """Whether all spans have labels, unlike the offsets of sentences or of word pieces."""
    return isinstance(spans, list) and all(span.label is not ... for span in written_spans(spans))
