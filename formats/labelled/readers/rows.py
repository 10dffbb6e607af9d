"""Grouping a table's rows into sentences, past comments, markers and damaged rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from unicodedata import normalize

from entitype.common.records.file import quote_value
from entitype.formats import limits
from entitype.formats.labelled.readers.column_sample import NOT_A_WORD
from entitype.formats.labelled.readers.layout import ColumnLayout
from entitype.formats.labelled.readers.row_repair import repair_row
from entitype.formats.labelled.readers.tag_column import TagKind, value_of
from entitype.formats.labelled.readers.token_table import (
    DOCUMENT_ID,
    METADATA,
    TokenTable,
    split_at_spaces,
    starts_document,
)
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.labelled.spreadsheet import is_error_value
from entitype.formats.tags import is_tag

# A row that starts with one of these may be a comment, a marker or empty.
_SUSPECT = ("", " ", "#", "-")
_MOST_TITLE_ROWS = 5
_BETWEEN_SENTENCES = ("<s>", "</s>", "EOS")


@dataclass(slots=True)
class SentenceRows:
    """The rows of one sentence, all of the layout's width."""

    document: int | None = None
    text: str | None = None
    lines: list[int] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    ranges: dict[int, list[str]] = field(default_factory=dict)


class RowGrouper:
    """Sorts rows into comments, markers and words, and repairs or refuses rows of another width."""

    def __init__(self, table: TokenTable, layout: ColumnLayout, source: SentenceFile) -> None:
        self.table, self.layout, self.source = table, layout, source
        self.word = layout.columns["word"]
        self.tags = layout.tags if layout.tags and layout.tags.key is None else None
        self.seen_tags = set(self.tags.cells if self.tags else ()) - {"", *table.names}
        self.block = SentenceRows(
            0 if table.marks_documents or "document" in layout.columns else None
        )
        self.ids: dict[str, str] = {}
        self.whole: dict[tuple[str, str], bool] = {}
        self.words_in_document = self.started = False
        self.titles = 0

    def blocks(self) -> Iterator[SentenceRows]:
        width, word, columns = self.layout.width, self.word, self.layout.columns
        index, tag = columns.get("index"), self.tags.column if self.tags else word
        grouped = bool(columns.keys() & {"sentence", "document"})
        limit = float("inf") if self.source.options.max_tokens else limits.SENTENCE_TOKENS
        misc, ended = columns.get("misc", width - 1), False
        for line, cells in self.table.rows():
            if not (
                len(cells) == width
                and self.started
                and cells[0][:1] not in _SUSPECT
                and cells[word][:1] not in _SUSPECT
                and (cells[tag] in self.seen_tags or not self.tags)
            ):
                verdict = self._classify(line, cells)
                if verdict in ("sentence", "document"):
                    yield from self._close(new_document=verdict == "document")
                if verdict != "word":
                    continue
                cells = self._repair(line, cells)
                self.started = True
            if grouped:
                yield from self._follow_ids(line, cells)
            if index is not None:
                number = cells[index]
                if not number.isdigit() and NOT_A_WORD.fullmatch(number):
                    self._skip_range(line, cells, number)
                    continue
                if self.block.rows and number == self.block.rows[0][index] and number in ("0", "1"):
                    yield from self._close()
            if ended and not cells[tag].startswith("I-"):
                yield from self._close()
            ended = misc != word and ("EndOfSentence" in cells[misc] or "PySBD" in cells[misc])
            block = self.block
            block.lines.append(line)
            block.rows.append(cells)
            if len(block.rows) > limit:
                raise too_long(self.source, block.lines[0])
        yield from self._close()

    def _close(self, *, new_document: bool = False) -> Iterator[SentenceRows]:
        document = self.block.document
        if self.block.rows:
            yield self.block
            self.block, self.words_in_document = SentenceRows(document), True
        if new_document and self.words_in_document and document is not None:
            self.block.document, self.words_in_document = document + 1, False

    def _follow_ids(self, line: int, cells: list[str]) -> Iterator[SentenceRows]:
        """Start a sentence or document where its id changes. An empty cell repeats the last id."""
        for role in ("document", "sentence"):
            value = cells[self.layout.columns[role]].strip() if role in self.layout.columns else ""
            before = self.ids.get(role, "")
            if value and (value := normalize("NFKC", value).removesuffix(".0")) != before:
                if role == "sentence" and self.block.rows and value.isdigit() != before.isdigit():
                    ids = f"{quote_value(value)} after {quote_value(before)}"
                    detail = f"the id {ids} starts a new sentence."
                    self.source.report("odd sentence ids", line, detail)
                if role == "sentence":
                    self._check_reused_id(line, value, cells[self.word])
                self.ids[role] = value
                yield from self._close(new_document=role == "document")

    def _check_reused_id(self, line: int, value: str, word: str) -> None:
        """Refuse a sentence id that recurs because rows were sorted. Joined files may reuse ids."""
        document, rows = self.ids.get("document", ""), self.block.rows
        if rows:
            stop = rows[-1][self.word].strip()[-1:]
            is_whole = (bool(stop) and stop in ".!?。！？") or (
                len(rows) > 2 and not word.islower()
            )
            self.whole.setdefault((document, self.ids.get("sentence", "")), is_whole)
        if (document, value) not in self.whole or (word in value and not value.isdigit()):
            return  # a column of sentences may hold their texts
        again = f"the sentence id {quote_value(value)} comes back after other ids"
        if not self.whole[document, value] or word.islower():
            raise self.source.error(
                line,
                f"{again}. Sort the rows by sentence and keep their words in order, or name a "
                "column of documents with --columns document=COLUMN.",
            )
        self.source.report("sentence ids used again", line, f"{again}; it starts a new sentence.")
        self.whole = {(document, value): True}

    def _skip_range(self, line: int, cells: list[str], number: str) -> None:
        if "-" in number:
            self.block.ranges[len(self.block.rows)] = cells
        tags = self.layout.tags
        cell = cells[tags.column] if tags else ""
        tag = value_of(cell, tags.key) if tags and tags.key is not None else cell
        if is_tag(tag) and tag[0] in "BSU" and "." in number:
            detail = f"{tag} is on the empty node {number}, which is no word; left out."
            self.source.report("tags on empty nodes", line, detail)

    def _classify(self, line: int, cells: list[str]) -> str:
        """What a row is: "word", "skip", or the end of a "sentence" or a "document"."""
        text = (self.table.separator or " ").join(cells).strip(" \t" + self.table.separator)
        word, tag = (self._cell(cells, c) for c in (self.word, self.tags and self.tags.column))
        if marker := DOCUMENT_ID.match(text):  # some files repeat it for each sentence
            before, self.ids["marker"] = self.ids.get("marker"), marker[1]
            return "skip" if marker[1] == before else "document"
        if starts_document(text) or word == "-DOCSTART-":
            return "document"
        if text.startswith("#") and self._is_comment(cells, text, tag):
            if written := re.match(r"#\s*text\s*=\s*(.*)", text):
                self.block.text = written[1]
            return "skip"
        only_ids = self.table.has_header and not word and not tag and text.isdigit()
        between = text in _BETWEEN_SENTENCES and len(cells) < self.layout.width
        if between or not text.strip("\x1a") or only_ids or (word == "-X-" and tag in ("O", "-X-")):
            return "skip" if "sentence" in self.layout.columns else "sentence"
        if not self.started and self._is_title(cells, tag):
            self.source.report(
                "title rows", line, f"{quote_value(text)} is taken for a title or header."
            )
            return "skip"
        return "word"

    def _is_comment(self, cells: list[str], text: str, tag: str) -> bool:
        if METADATA.match(text):
            return True
        if self.word > 0 and cells[0].lstrip().startswith("#"):
            return not is_error_value(cells[0])
        if not self.tags:
            return len(cells) != self.layout.width or text.startswith("# ")
        bare = self.tags.kind is not TagKind.MARKED and (tag.isupper() or tag.isdigit())
        if len(cells) == self.layout.width and (tag in self.seen_tags or bare):
            return False
        hashtag = bool(self.block.rows) and len(text.split()) == 1
        return not hashtag and not (is_tag(tag) and len(cells) >= self.layout.width)

    def _is_title(self, cells: list[str], tag: str) -> bool:
        if self.table.has_header or not self.tags or self.tags.kind is TagKind.BRACKETS:
            return False
        self.titles += 1
        narrow = len(cells) != self.layout.width or self.tags.kind is not TagKind.BARE
        tagged = tag.isdigit() or tag in ("o", "_", "-") or any(map(is_tag, cells))
        spaced = len(cells) == 1 and is_tag(split_at_spaces(cells[0])[-1])
        left_blank = not tag and self.tags.cells.count("") > _MOST_TITLE_ROWS
        return narrow and self.titles <= _MOST_TITLE_ROWS and not (tagged or spaced or left_blank)

    def _repair(self, line: int, cells: list[str]) -> list[str]:
        tags, report = self.layout.tags, self.source.report
        cells = repair_row(cells, self.layout, self.table.separator, self.source, line)
        word = cells[self.word].strip()
        if tags and tags.key is None and not cells[tags.column].strip() and self.source.labelled:
            report("words without a tag", line, f"{quote_value(word)} has no tag; it is read as O.")
        if is_error_value(word):
            detail = f"{word} is a spreadsheet's error in place of a word. Import cells as text."
            report("words that a spreadsheet destroyed", line, detail)
        return cells

    @staticmethod
    def _cell(cells: list[str], column: int | None) -> str:
        return cells[column].strip(" ") if column is not None and column < len(cells) else ""


def too_long(source: SentenceFile, line: int) -> Exception:
    return source.error(
        line,
        f"the sentence has over {limits.SENTENCE_TOKENS:,} tokens, which is the limit. Put an "
        "empty line after each sentence, or cut long ones with --max-tokens 200.",
    )
