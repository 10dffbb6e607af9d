"""Decoding a file's tags into spans, detecting its scheme, and reporting illegal sequences."""

from collections import Counter
from collections.abc import Sequence

from entitype.common.records.file import quote_value
from entitype.common.records.findings import Findings
from entitype.formats.labelled.source import SentenceFile
from entitype.formats.sentences import Span
from entitype.formats.tags import (
    INTEGER,
    NO_TYPES,
    OUTSIDE,
    Scheme,
    Tag,
    find_spans,
    parse_tag,
)

_BAD_SEQUENCES = "bad tag sequences"


class TagDecoder:
    """Decodes the sentences of one file in turn. Call `finish` after the last."""

    def __init__(self, source: SentenceFile, labels: Sequence[str] = ()) -> None:
        self._source = source
        self._labels = source.options.labels or labels
        self._tags: dict[str, Tag] = {}
        self._first: dict[bool, str] = {}
        self._letters: set[str] = set()
        self._openings: Counter[str] = Counter()
        # Which sequences are bad is known only at the end, with the scheme.
        self._bad = {"iob2": Findings(), "bioes": Findings()}

    def spans(self, cells: Sequence[str], lines: Sequence[int]) -> list[Span]:
        known = self._tags
        try:
            tags = [known[cell] for cell in cells]
        except KeyError:
            tags = [known.get(c) or self._learn(c, n) for c, n in zip(cells, lines, strict=True)]
        if tags.count(OUTSIDE) == len(tags):
            return []
        return [
            span for span in find_spans(tags) if self._check_span(span, tags, lines[span.start])
        ]

    def finish(self) -> None:
        scheme = self._source.scheme = self._scheme()
        if bad := self._bad.get("bioes" if scheme == "bilou" else str(scheme)):
            self._source.findings.extend(bad)

    def _learn(self, cell: str, line: int) -> Tag:
        text = cell.strip()
        if text == "0" and not self._labels:
            self._source.report("zeros in place of O", line, "the tag 0 (zero) is read as O.")
            return OUTSIDE
        if INTEGER.fullmatch(text):
            text = self._label(int(float(text)), line)
        tag = parse_tag(text)
        if tag != OUTSIDE and tag.type in NO_TYPES - {"O"}:
            detail = f"the tag {quote_value(text)} names no type; it is read as O."
            self._source.report("tags without a type", line, detail)
            return OUTSIDE
        if tag != OUTSIDE and self._source.options.plain_tags:
            tag = Tag("", text)
        if tag != OUTSIDE:
            self._first.setdefault(bool(tag.mark), text)
            self._letters.add(text[0].upper() if tag.mark in ("E", "S") else tag.mark)
        if len(self._first) > 1:
            raise self._source.error(
                line,
                f"the tag {quote_value(self._first[False])} has no B- or I-, but "
                f"{quote_value(self._first[True])} has. Correct the tag, or pass --plain-tags "
                "if the file's tags are bare types.",
            )
        self._tags[cell] = tag
        return tag

    def _label(self, number: int, line: int) -> str:
        if 0 <= number < len(self._labels):
            return self._labels[number]
        problem = (
            f"the tag {number} is not among the {len(self._labels)} names given"
            if self._labels
            else "the tags are numbers, and the file does not name them"
        )
        raise self._source.error(
            line, f"{problem}. Give every name, in order from 0: --labels O,B-PER,I-PER,..."
        )

    def _check_span(self, span: Span, tags: Sequence[Tag], line: int) -> bool:
        """Note how an entity opens and closes, and say whether to keep it."""
        first, last = tags[span.start].mark, tags[span.end - 1].mark
        if not span.start or tags[span.start - 1].type != span.type:
            self._openings[first] += 1
        broken = {
            "iob2": first != "B",
            "bioes": first != "S" and (first, last) != ("B", "E"),
        }
        for scheme, findings in self._bad.items():
            if broken[scheme]:
                fault = "is not closed" if first == "B" else f"starts with {first}-, not B-"
                outcome = "it is left out" if self._source.strict else "it is read as one"
                detail = f"an entity of type {span.type} {fault}; {outcome}."
                findings.add(_BAD_SEQUENCES, self._source.place(line), detail)
        return not broken.get(str(self._source.strict))

    def _scheme(self) -> Scheme | None:
        if not self._letters:
            return None
        if self._letters & {"L", "U"}:
            return "bilou"
        if self._letters - {"B", "I", ""}:
            return "bioes"
        if self._source.strict == "iob2" or self._openings["B"] >= max(1, self._openings["I"] / 9):
            return "iob2"
        return "iob1" if "B" in self._letters else "io"
