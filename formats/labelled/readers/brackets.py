"""Entities in brackets: `(ORG*`, `*`, `*)` in CoNLL-2012, `(org|(person)`, `org)` in SemEval."""

import re
from collections.abc import Sequence

from entitype.common.records.file import quote_value
from entitype.formats import limits
from entitype.formats.labelled.overlaps import flatten
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Span

_NAME = r"[^()*|\s]"
_BRACKET = re.compile(rf"\((?P<opens>{_NAME}++)|(?P<closes>{_NAME}*+)\)")
_CELL = re.compile(rf"[_-]|(?:\({_NAME}++|{_NAME}*+\)|[*|])++")


def is_bracket_cell(cell: str) -> bool:
    return bool(_CELL.fullmatch(cell)) and cell not in (")", "|")


def bracket_spans(
    cells: Sequence[str], words: Sequence[str], lines: Sequence[int], source: SentenceFile
) -> list[Span]:
    """The entities of a sentence. Of nested ones the shortest is kept, as in the Syn-LSTM paper."""
    spans: list[Span] = []
    opened: list[tuple[str, int]] = []
    for index, cell in enumerate(map(str.strip, cells)):
        if cell in ("*", "_", "-", ""):
            continue
        if not is_bracket_cell(cell):
            raise source.error(
                lines[index], f"{quote_value(cell)} is no entity bracket. Correct it."
            )
        for bracket in _BRACKET.finditer(cell):
            if bracket["opens"]:
                opened.append((bracket["opens"], index))
                if len(opened) > limits.NESTING:
                    message = f"entities are nested over {limits.NESTING} deep, which is the limit."
                    raise source.error(lines[index], f"{message} Close the brackets.")
                continue
            fitting = [at for at, (kind, _) in enumerate(opened) if bracket["closes"] in ("", kind)]
            if not fitting:
                message = f"{quote_value(cell)} closes an entity that was not opened. Correct it."
                raise source.error(lines[index], message)
            kind, start = opened.pop(fitting[-1])
            spans.append(Span(start, index + 1, kind))
    if opened:
        kind, start = opened[0]
        raise source.error(lines[start], f"the entity ({kind} is never closed. Add its bracket.")
    return flatten(spans, source, lines[0], lambda s: " ".join(words[s.start : s.end]), "shortest")
