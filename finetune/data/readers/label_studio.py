"""Label Studio's tasks as plain records of a text and its spans."""

from collections.abc import Iterator
from typing import Any

from entitype.finetune.data.source import Source


def from_task(task: dict[str, Any], source: Source, line: int) -> Iterator[dict[str, Any]]:
    """Nothing, if nobody has annotated it."""
    versions = _versions(task, "annotations") or _versions(task, "completions")
    if not versions and source.options.use_predictions:
        versions = _versions(task, "predictions")
    if len({_essence(spans) for spans in versions}) > 1:
        detail = f"its {len(versions)} annotations differ; the ground truth or first is used."
        source.report("tasks whose annotations differ", line, detail)
    if versions or not source.wants_labels:
        texts = {key: value for key, value in task["data"].items() if isinstance(value, str)}
        yield {**texts, "id": task.get("id"), "spans": (versions or [[]])[0]}
    else:
        detail = "the task has no annotation; left out (see --use-predictions)."
        source.report("tasks without an annotation", line, detail)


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
