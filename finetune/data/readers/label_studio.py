"""Label Studio's tasks as plain records of a text and its spans."""

from collections.abc import Iterable, Iterator
from typing import Any

from entitype.finetune.data.readers.json_files import Record
from entitype.finetune.data.source import Source


def is_task(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("data"), dict)


def from_tasks(tasks: Iterable[Record], source: Source) -> Iterator[Record]:
    source.layout.append("Label Studio")
    found = False
    for line, task in tasks:
        if not is_task(task):
            raise source.error(line, 'this is no Label Studio task: it has no "data". Remove it.')
        versions = _versions(task, "annotations") or _versions(task, "completions")
        if not versions and source.options.use_predictions:
            versions = _versions(task, "predictions")
        if not versions and source.wants_labels:
            detail = "the task has no annotation; left out (see --use-predictions)."
            source.report("tasks without an annotation", line, detail)
            continue
        if len({_essence(spans) for spans in versions}) > 1:
            detail = f"its {len(versions)} annotations differ; the ground truth or first is used."
            source.report("tasks whose annotations differ", line, detail)
        found = True
        text, spans = _text(task["data"], source, line), (versions or [[]])[0]
        yield line, {"id": task.get("id"), "text": text, "spans": spans}
    if not found:
        raise source.error(
            0,
            "no task has an annotation. Export the project after labelling, or pass "
            "--use-predictions to take a model's predictions as labels.",
        )


def _versions(task: dict[str, Any], key: str) -> list[list[dict[str, Any]]]:
    """The spans of each annotation that was not cancelled, with the ground truth first."""
    kept = [version for version in _objects(task.get(key)) if not version.get("was_cancelled")]
    return [
        [
            value
            for value in _objects([result.get("value") for result in _objects(v.get("result"))])
            if "start" in value and ("labels" in value or "label" in value)
        ]
        for v in sorted(kept, key=lambda version: not version.get("ground_truth"))
    ]


def _objects(values: Any) -> list[dict[str, Any]]:
    return [v for v in values if isinstance(v, dict)] if isinstance(values, list) else []


def _essence(spans: list[dict[str, Any]]) -> frozenset[str]:
    return frozenset(str([span.get(key) for key in ("start", "end", "labels")]) for span in spans)


def _text(data: dict[str, Any], source: Source, line: int) -> str:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    key = source.options.columns.get("text") or (next(iter(texts)) if len(texts) == 1 else "text")
    if key not in texts:
        known = ", ".join(texts) or "none"
        message = f"the task has no {key!r}. Name its text (keys: {known}) with --columns text=KEY."
        raise source.error(line, message)
    return texts[key]
