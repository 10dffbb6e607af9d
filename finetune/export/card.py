"""The model card in an exported tagger's folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import onnx_ir as ir
import orjson

from entitype.common.templates import template
from entitype.finetune.export.check import Comparison
from entitype.finetune.tagger.card import as_code
from entitype.runtime.exported.folder import INPUTS_FILE


def model_card(
    folder: Path, config: Mapping[str, Any], comparison: Comparison, contents: Iterable[str]
) -> str:
    inputs = orjson.loads((folder / INPUTS_FILE).read_bytes())
    graphs = {
        path.relative_to(folder).as_posix(): _signature(ir.load(path).graph)
        for path in sorted(folder.rglob("*.onnx"), key=lambda path: (len(path.parts), path))
    }
    return template(__file__, "card.md.jinja").render(
        config=config,
        comparison=comparison,
        graphs=graphs,
        kinds={feature["kind"] for feature in inputs["features"].values()},
        stems={name.rstrip("_0123456789") for rows in graphs.values() for _, name, _, _ in rows},
        contents=list(contents),
        code=as_code,
    )


def _signature(graph: ir.Graph) -> list[tuple[str, str, str, str]]:
    return [
        (side, str(value.name), str(value.dtype).lower(), ", ".join(map(str, value.shape or ())))
        for side, values in (("in", graph.inputs), ("out", graph.outputs))
        for value in values
    ]
