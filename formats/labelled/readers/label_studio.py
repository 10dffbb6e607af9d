"""Label Studio's tasks as plain records of a text and its spans."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from entitype.common.records.fields import text_field
from entitype.common.records.file import quote_value
from entitype.formats.labelled.source import SentenceFile

Region = dict[str, Any]

_PATH = re.compile(r"\w[\w-]*://\S+|/data/(?:upload|local-files)/.+|\S*/\S*\.[a-z]{2,4}")
_BLOCKS = re.compile(r"p|div|li|t[dhr]|h[1-6]|section|article|blockquote|pre|title")


def from_task(task: dict[str, Any], source: SentenceFile, line: int) -> Iterator[dict[str, Any]]:
    """Yield the task as one record, or nothing if labels are wanted and it has no annotation."""
    versions = _versions(task, "annotations") or _versions(task, "completions")
    if not versions and source.options.use_predictions:
        versions = _versions(task, "predictions")
    if len({_comparison_key(spans) for spans in versions}) > 1:
        detail = f"its {len(versions)} annotations differ; the ground truth or first is used."
        source.report("tasks whose annotations differ", line, detail)
    if not versions and source.wants_labels:
        detail = "the task has no annotation; left out (see --use-predictions)."
        source.report("tasks without an annotation", line, detail)
        return
    spans = (versions or [[]])[0]
    texts = {key: value for key, value in task["data"].items() if isinstance(value, str)}
    in_page = any(isinstance(span["start"], str) and "startOffset" in span for span in spans)
    if in_page or ([*texts] == ["html"] and not spans):
        key = "html" if "html" in texts else text_field({k: [v] for k, v in texts.items()}, source)
        page = _HtmlText(texts[key])
        spans, texts[key] = [page.resolve_offsets(span, source, line) for span in spans], page.text
    yield {**texts, "id": task.get("id"), "spans": spans}


def refuse_paths(texts: list[tuple[int, Any]], source: SentenceFile) -> None:
    """Refuse an export with paths for texts, as from a project that keeps its texts in files."""
    paths = [(line, text) for line, text in texts if _PATH.fullmatch(str(text))]
    if 2 * len(paths) > len(texts):
        line, text = paths[0]
        raise source.error(
            line,
            f"the task holds the path of a file, {quote_value(text)}, and not its text. "
            "Put each file's text in place of its path, or import the texts themselves into "
            "Label Studio.",
        )


class _HtmlText(HTMLParser):
    """An HTML page's `text`.

    It has line breaks between blocks, which Label Studio does not count.
    """

    def __init__(self, html: str) -> None:
        super().__init__()
        self._counted, self._breaks = "", list[int]()
        self.feed(re.sub(r"(?is)\A.*?<body[^>]*>", "", html))
        self.close()
        edges = zip([0, *self._breaks], [*self._breaks, None], strict=True)
        self.text = "\n".join(self._counted[start:end] for start, end in edges)

    def handle_data(self, data: str) -> None:
        self._counted += data

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._counted += "\n" * (tag == "br")
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if _BLOCKS.fullmatch(tag) and self._counted[-1:].strip():
            self._breaks += {len(self._counted)} - {*self._breaks[-1:]}

    def resolve_offsets(self, span: Region, source: SentenceFile, line: int) -> Region:
        """Place a span where its words are nearest to its offset.

        Older exports have only XPaths.
        """
        words, offsets = (
            str(span.get("text", "")).replace("\\n", " ").split(),
            span.get("globalOffsets"),
        )
        found = [m.span() for m in re.finditer(r"\s*".join(map(re.escape, words)), self._counted)]
        if isinstance(offsets, dict) and isinstance(near := offsets.get("start"), int):
            found = (
                sorted(found, key=lambda one: abs(one[0] - near))[:1]
                if words
                else [(near, offsets.get("end", near))]
            )
        if len(found) != 1:
            message = (
                f"the span {quote_value(span.get('text'))} has no one place in the page's text."
            )
            raise source.error(line, f"{message} Export it from a newer Label Studio.")
        start, end = found[0]
        start, end = start + bisect_right(self._breaks, start), end + bisect_left(self._breaks, end)
        return {"start": start, "end": end, "labels": span.get("labels")}


def _versions(task: dict[str, Any], key: str) -> list[list[Region]]:
    """The spans of each annotation that was not cancelled, with the ground truth first."""
    kept = [version for version in _objects(task.get(key)) if not version.get("was_cancelled")]
    return [
        _spans(_objects([result.get("value") for result in _objects(version.get("result"))]))
        for version in sorted(kept, key=lambda version: not version.get("ground_truth"))
    ]


def _spans(values: list[Region]) -> list[Region]:
    """The labelled spans. One without a label takes its taxonomy's path, such as `Place/City`."""
    regions = [value for value in values if "start" in value]
    spans = [
        {**region, "labels": region[key]} if key == "hypertextlabels" else region
        for region in regions
        for key in region.keys() & {"labels", "label", "hypertextlabels"}
    ]
    labelled = {_place(span) for span in spans if span.get("labels") or span.get("label")}
    for region in regions:
        if isinstance(paths := region.get("taxonomy"), list) and _place(region) not in labelled:
            types = ["/".join(map(str, path)) if isinstance(path, list) else path for path in paths]
            spans.append({**region, "labels": types})
    return spans


def _place(region: Region) -> str:
    return str([region.get(key) for key in ("start", "end", "startOffset", "endOffset")])


def _objects(values: Any) -> list[dict[str, Any]]:
    return [v for v in values if isinstance(v, dict)] if isinstance(values, list) else []


def _comparison_key(spans: list[Region]) -> frozenset[str]:
    return frozenset(f"{_place(span)}{span.get('labels')}" for span in spans)
