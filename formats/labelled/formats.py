"""Detecting a file's format from its content."""

import re
from collections import Counter
from collections.abc import Sequence

from entitype.common.records.json_files import is_json
from entitype.common.records.record_table import first_lines, record_format
from entitype.formats.labelled.readers.standoff import BRAT_ENTITY, PUBTATOR_TEXT
from entitype.formats.labelled.readers.token_table import METADATA, find_separator, split_at_spaces
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.tags import is_tag

_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE)|\s*<\w[^>]*>\s*<TEXT\b")
_NUMBERED_ROW = re.compile(r"\d+(?:[-.]\d+)?(?:\t[^\t]+){7}|\S+ +\d+ +\d+ +\S+ +\S+ +\S*\*")


def detect_format(source: SentenceFile) -> str:
    """One of ReadOptions' formats. Only a file that is read for tagging can be "text"."""
    if stored := source.options.format or record_format(source):
        return stored
    found = format_of_lines(first_lines(source, 200))
    told = source.options.columns or source.options.separator
    return "columns" if found == "text" and (source.labelled or told) else found


def format_of_lines(lines: Sequence[str]) -> str:
    """The format that a file's first lines that are not blank show; "text" if they show none."""
    head = "\n".join(lines[:20])
    if is_json(lines):
        return "json"
    if _XML.match(head):
        return "xml"
    if any(map(BRAT_ENTITY.match, lines[:20])):
        return "brat"
    if (first := PUBTATOR_TEXT.match(head)) and first["part"] == "t":
        return "pubtator"
    return "columns" if _has_columns(lines) else "text"


def may_start_a_table(line: str) -> bool:
    """Whether the lines that follow must be seen before this one is taken for plain text."""
    cells = re.split(r"[ \t,;]+", line.strip())
    starts = line.strip() in ("[", "{") or line.startswith(("-DOCSTART-", "# newdoc", "#begin "))
    starts = starts or bool(METADATA.match(line))
    return starts or (1 < len(cells) < 12 and is_tag(cells[-1]))


def _has_columns(lines: Sequence[str]) -> bool:
    rows = [line for line in lines if not line.startswith("#")]
    if not rows:
        return False
    if sum(bool(_NUMBERED_ROW.match(row)) for row in rows) > 0.8 * len(rows):
        return True
    if any(line.startswith("# global.columns") for line in lines):
        return True
    separator = find_separator(rows)
    split = [split_at_spaces(row) if separator == " " else row.split(separator) for row in rows]
    width = Counter(map(len, split)).most_common(1)[0][0]
    tagged = [cells for cells in split if len(cells) == width > 1 and any(map(_is_tag, cells))]
    tags = [[cell for cell in cells if _is_tag(cell)] for cells in tagged]
    # "Plan B-Side" is a line of text. Where no word is outside, a type must be in capitals.
    if not any(tag.isupper() for row in tags for tag in row):
        return False
    # "Blood type O" is a line of text, so one row is no evidence, and few need a typed tag.
    typed = any(len(tag) > 3 for row in tags for tag in row)
    # So is "She took the B-Train": rows of several words must show that most words have no tag.
    words = [sum(any(map(str.islower, c)) and not _is_tag(c) for c in row) for row in tagged]
    if separator == " " and 2 * sum(count > 1 for count in words) > len(words):
        return sum("O" in row for row in tags) >= 5 and len(tags) >= 0.7 * len(rows)
    return len(tags) >= max(2 if typed else 5, 0.7 * len(rows))


def _is_tag(cell: str) -> bool:
    return is_tag(cell.strip('" '))
