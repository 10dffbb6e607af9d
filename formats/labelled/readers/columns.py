"""Tables with a word in each row: CoNLL in all its forms, CSV and TSV."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from entitype.common.records.file import quote_value
from entitype.formats.labelled.readers.affixes import report_affix, without_affix
from entitype.formats.labelled.readers.brackets import bracket_spans
from entitype.formats.labelled.readers.decoder import TagDecoder
from entitype.formats.labelled.readers.layout import ColumnLayout, detect_layout
from entitype.formats.labelled.readers.rows import RowGrouper, SentenceRows
from entitype.formats.labelled.readers.surface import surface_of
from entitype.formats.labelled.readers.tag_column import TagKind, value_of
from entitype.formats.labelled.readers.token_table import TokenTable
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.labelled.spreadsheet import unescape_formula
from entitype.formats.sentences import Sentence, Surface
from entitype.formats.tags import EMPTY_CELLS, as_number


def read_columns(
    table: TokenTable, source: SentenceFile, labels: Sequence[str] = ()
) -> Iterator[Sentence]:
    layout = detect_layout(table, source)
    source.layout.append(layout.describe(table))
    report_affix(layout.affix, source)
    tags, index = layout.tags, layout.columns.get("index")
    decoder = TagDecoder(source, labels)
    ours = table.separator == "," and {"sentence", "word", "tag"} <= set(table.names)
    for block in RowGrouper(table, layout, source).blocks():
        cells = list(zip(*block.rows, strict=True))
        used = {
            role: [cell.strip(" ") for cell in cells[layout.columns[role]]]
            for role in ("word", "pos", "head", "relation")
            if role in layout.columns
        }
        if ours:
            used = {role: list(map(unescape_formula, values)) for role, values in used.items()}
        words = without_affix(used.pop("word"), layout.affix)
        used = {role: v for role, v in used.items() if not EMPTY_CELLS.issuperset(v)}
        entities = []
        if tags and source.labelled:
            marks: Sequence[str] = cells[tags.column]
            if tags.key is not None:
                marks = [value_of(cell, tags.key) for cell in marks]
            if tags.kind is TagKind.BRACKETS:
                entities = bracket_spans(marks, words, block.lines, source)
            else:
                entities = decoder.spans(marks, block.lines)
        yield Sentence(
            words,
            entities,
            block.document,
            used.get("pos"),
            _heads(used.get("head"), () if index is None else cells[index], block.lines, source),
            used.get("relation"),
            block.lines[0],
            source.place(block.lines[0]),
            _surface(block, words, layout) if source.as_written or not source.labelled else None,
        )
    decoder.finish()


def _heads(
    heads: list[str] | None, indices: Sequence[str], lines: Sequence[int], source: SentenceFile
) -> list[int] | None:
    """The heads as numbers. None if the words' own numbers have a gap, as heads refer to those."""
    numbers = _integers(indices)
    first = 0 if numbers[:1] == [0] else 1
    if numbers != list(range(first, first + len(numbers))):
        at = next(at for at, number in enumerate(numbers) if number != at + first)
        outcome = "; its tree is left out" if heads else ""
        detail = f"the word's number is {quote_value(indices[at])}, not {at + first}{outcome}."
        source.report("sentences with misnumbered words", lines[at], detail)
        return None
    return _integers(heads) if heads and first else None


def _integers(cells: Sequence[str]) -> list[int]:
    """The cells as integers, with -1 for a cell that is no number."""
    try:
        return list(map(int, cells))
    except ValueError:
        return list(map(as_number, cells))


def _surface(block: SentenceRows, words: Sequence[str], layout: ColumnLayout) -> Surface:
    """The sentence's text and token offsets. One written word, like "don't", may be two tokens."""
    misc, forms, groups, text, at = layout.columns.get("misc"), [], [], "", 0
    while at < len(words):
        row, form, size = block.rows[at], words[at], 1
        if at in block.ranges:
            row = block.ranges[at]
            first, last = _integers(row[layout.columns["index"]].split("-"))
            form, size = row[layout.columns["word"]], max(1, last - first + 1)
        glued = misc is not None and ("SpaceAfter=No" in row[misc] or "NoSpaceAfter" in row[misc])
        text += form + " " * (not glued)
        forms.append(form)
        groups.append(words[at : (at := at + size)])
    if not block.text or (found := surface_of(forms, block.text)).text != block.text:
        found = surface_of(forms, text.removesuffix(" "))
    if not block.ranges:
        return found
    offsets: list[tuple[int, int]] = []
    for form, tokens, (start, end) in zip(forms, groups, found.offsets, strict=True):
        edges = pairwise(accumulate(map(len, tokens), initial=start))
        offsets += edges if "".join(tokens) == form else [(start, end)] * len(tokens)
    return Surface(found.text, offsets)
