"""Files with a token in each row, where a separator or quotation mark may also be a word."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice

from entitype.common.records.csv_files import FRAME
from entitype.common.records.fields import columns_for_role
from entitype.common.records.file import quote_value
from entitype.common.records.quoting import Quoting, Row, split_rows
from entitype.formats import limits
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.tags import is_tag

METADATA = re.compile(r"#\s*[\w.:-]+(?: \w+)?\s+=(?:\s|$)")
DOCUMENT_ID = re.compile(r"#\s*(?:\w+:)?doc(?:ument)?_id\s*=(.*)")

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?')
_NOT_SPACES = re.compile(r"[^ \t]+")
_MARKS_DOCUMENT = re.compile(r"-DOCSTART-|# ?(?:newdoc|begin document)\b")
# A quoted cell may go on over many lines, and beyond those that are looked at.
_QUOTED_CELL = re.compile(
    r'(?m)(?:^|(?<=[\t,;|])) ?"(?![\t ]|[,;|]O)((?:[^"]|"")*+)(?:" *(?=[\t,;|]|$)|\Z)'
)
_TITLE_ROWS = 20


@dataclass(frozen=True)
class TokenTable:
    """Each call of `rows` starts below the header. `names` are the header's, or records' keys."""

    rows: Callable[[], Iterator[Row]]
    description: str
    separator: str = ""
    marks_documents: bool = False
    has_header: bool = False
    names: Sequence[str] = ()


def open_token_table(source: SentenceFile) -> TokenTable:
    head = list(islice((line for line in source.lines() if line.strip()), 500))
    if not head:
        raise source.error(0, "the file is empty. Check the path.")
    if head[0].startswith("#FORMAT=WebAnno"):
        raise source.error(1, "WebAnno TSV is not read. Export the project as CoNLL 2002.")
    if not source.options.separator and (inline := _inline_table(head, source)):
        return inline
    separator = source.options.separator or find_separator(head)
    quoting = _quoting(source, separator)

    def rows() -> Iterator[Row]:
        if quoting != "none":
            return split_rows(source, separator, quoting, padded=True)
        if separator == " ":
            return enumerate(map(split_at_spaces, source.lines()), 1)
        return enumerate((line.split(separator) for line in source.lines()), 1)

    top = list(islice((row for row in _body(rows()) if "".join(row[1]).strip()), _TITLE_ROWS))
    for line, cells in top:
        if len(cells) > limits.COLUMNS and not cells[0].startswith("#"):
            message = f"the limit is {limits.COLUMNS:,} columns. Is this a labelled file?"
            raise source.error(line, message)
    candidates = (line for line in source.lines() if "doc" in line or "DOC" in line)
    header, names = _find_header(top, separator, source)
    return TokenTable(
        lambda: _body(rows(), header, names),
        split_by(separator) + " and quoted" * (quoting != "none"),
        separator,
        any("-DOCSTART-" in line or starts_document(line.lstrip('"')) for line in candidates),
        bool(header),
        names,
    )


def _body(rows: Iterator[Row], header: int = 0, names: Sequence[str] = ()) -> Iterator[Row]:
    """The rows below the header, without its repetitions and without `FRAME` lines."""
    openings = ("sep=", "```", *names[:1])
    for row in dropwhile(lambda row: row[0] <= header, rows):
        if (cells := row[1]) and cells[0].startswith(openings):
            stripped = [cell.strip() for cell in cells]
            if stripped == names or FRAME.fullmatch(" ".join(stripped).rstrip()):
                continue
        yield row


def split_by(separator: str) -> str:
    return f"split by {_SEPARATORS.get(separator, quote_value(separator))}"


def starts_document(text: str) -> bool:
    return bool(_MARKS_DOCUMENT.match(text) or DOCUMENT_ID.match(text))


def split_at_spaces(line: str) -> list[str]:
    """Split at spaces and tabs. A no-break or ideographic space belongs to a word."""
    return line.split() if line.isascii() else _NOT_SPACES.findall(line)


def find_separator(lines: Sequence[str]) -> str:
    """The separator that gives rows of one width, with tags in cells of their own."""
    if declared := _SEPARATOR_LINE.fullmatch(lines[0]):
        return declared[1]
    text = "\n".join([line for line in lines if not line.startswith(("#", "```"))] or lines)
    lines = [line[:10_000] for line in _QUOTED_CELL.sub(_masked, text).split("\n")]

    def score(separator: str) -> float:
        rows = [split_at_spaces(s) if separator == " " else s.split(separator) for s in lines]
        width, count = Counter(map(len, rows)).most_common(1)[0]
        if width == 1:
            return 0
        tagged = sum(any(map(is_tag, row[:20])) for row in rows)
        return (count + tagged) / len(rows)

    scores = {separator: score(separator) for separator in _SEPARATORS}
    if sum("\t" in line.strip() for line in lines) >= len(lines) / 2:
        # Tabs win, unless spaces separate more columns in nearly every line.
        mixed = sum(" " in line.split("\t")[0].strip() for line in lines) > max(9, 0.9 * len(lines))
        return " " if mixed and scores[" "] > 1.9 else "\t"
    best = max(scores.values())
    return next((s for s, score in scores.items() if s != "\t" and score > max(0, best - 0.2)), " ")


def _inline_table(head: Sequence[str], source: SentenceFile) -> TokenTable | None:
    """A sentence a line, as `Ada|NNP|B-PER left|VBD|O` or `Ada/PER left/O`."""
    head = [line for line in head[:20] if not FRAME.fullmatch(line)] or head
    items = [item for line in head for item in split_at_spaces(line)[:100]]
    for mark in "|/":
        tagged = sum(is_tag(item.rpartition(mark)[2]) for item in items)
        marks = min(item.count(mark) for item in items)
        if marks and len(items) > len(head) and tagged > len(items) / 4:
            break
    else:
        return None

    def rows() -> Iterator[Row]:
        for line, text in enumerate(source.lines(), 1):
            yield from ((line, item.rsplit(mark, marks)) for item in split_at_spaces(text))
            yield line, []

    return TokenTable(lambda: _body(rows()), f"joined by {mark}, with a sentence a line", mark)


def _masked(quoted: re.Match[str]) -> str:
    return quoted[1] if is_tag(quoted[1]) else "x"


def _quoting(source: SentenceFile, separator: str) -> Quoting:
    if source.options.quotes is False or (separator == " " and not source.options.quotes):
        return "none"
    if any('"\\""' in line.split(separator) for line in source.lines() if "\\" in line):
        return "spark"  # which writes a quotation mark as that cell
    return "excel" if source.options.quotes or _is_quoted(source, separator) else "none"


def _is_quoted(source: SentenceFile, separator: str) -> bool:
    """Whether quotation marks wrap cells, as in a spreadsheet's files, or are words themselves."""
    edge = re.escape(separator)
    wrapped = re.compile(rf'(?:^|(?<={edge})) *"(?!\t)((?:[^"]|"")*+)" *(?={edge}|$)')
    inside = '(?:[^"]|"")*+' if separator != "\t" else '(?:[^"\t]|"")++'
    opens = re.compile(rf'(?:^|{edge})"(?!{edge}){inside}$')
    evidence, within = separator != "\t", False
    for line in source.lines():
        if '"' not in line or (line.startswith("#") and not within and "\t" not in line):
            continue
        line = f'"x{line}' if within else line
        if not within and any(map(is_tag, wrapped.findall(line))) and line[0] == '"' == line[-1]:
            return True
        rest = wrapped.sub("", line)
        within = '"' in rest
        if within and (not opens.search(rest) or any(map(is_tag, rest.split(separator)))):
            return False
        evidence = evidence or within or not rest.strip(separator)
        evidence = evidence or any(re.search('[",]', cell) for cell in wrapped.findall(line))
    return evidence and not within


def _find_header(top: Sequence[Row], separator: str, source: SentenceFile) -> tuple[int, list[str]]:
    """The row that names the columns. Titles above it are reported."""
    wanted = set(source.options.columns.values())
    for position, (line, cells) in enumerate(top):
        if declared := re.match(r"#\s*global\.columns\s*=(.*)", " ".join(cells)):
            return line, declared[1].split()
        if cells[0].startswith("#") and len(cells[0]) > 1:
            continue
        if any(map(is_tag, cells)):
            break
        names = [cell.strip() for cell in cells]
        if any(name.isdigit() or name == "_" for name in names):
            continue  # a row of CoNLL-U, whose word may well be "text" or "sentence"
        words = columns_for_role("word", names) or columns_for_role("text", names)
        others = {
            at
            for role in ("tag", "spans", "sentence", "pos")
            for at in columns_for_role(role, names)
        }
        by_name = any(name in wanted for name in names)
        ids = (
            columns_for_role("sentence", names)
            or columns_for_role("document", names)
            or columns_for_role("id", names)
        )
        tags_by_id = ids and columns_for_role("tag", names) and len(cells) == len(top[-1][1])
        # Unlabelled CSV files may name nothing but their text.
        may_be_text_only = not source.wants_labels and position == 0 and separator != " "
        comment = cells[0] == "#" and len(cells) != len(top[-1][1])
        if not comment and (
            by_name or tags_by_id or (words and (may_be_text_only or others - {words[0]}))
        ):
            for above, title in top[:position]:
                if not title[0].startswith("#"):
                    detail = f"{quote_value(' '.join(title).strip())} is above the header; skipped."
                    source.report("rows above the header", above, detail)
            return line, names
    return 0, []
