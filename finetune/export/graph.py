"""Building an ONNX graph by hand, for batches whose sentences are concatenated."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np
import onnx_ir as ir
from onnxscript import GraphBuilder
from torch import Tensor, nn

OPSET = 21
Value = ir.Value
INTEGERS, FLOATS = ir.DataType.INT64, ir.DataType.FLOAT

_IR_VERSION = 10


class Operators(Protocol):
    """ONNX's operators, by their names."""

    def __getattr__(self, name: str) -> Callable[..., Value]: ...


class OnnxGraph:
    """A graph under construction, to which `op` adds any ONNX operator.

    torch cannot export our layers, because they have custom backward passes and pack their tokens
    in an order of their own.
    """

    def __init__(self) -> None:
        self._graph = ir.Graph([], [], nodes=[], opset_imports={"": OPSET}, name="entitype")
        self.builder = GraphBuilder(self._graph)
        self.op = cast(Operators, self.builder.op)
        self._inputs: dict[str, Value] = {}
        self._weights = 0

    def input(self, name: str, kind: ir.DataType, *shape: int | str) -> Value:
        """Return the input of this name, which is added if no layer has asked for it yet."""
        if name not in self._inputs:
            self._inputs[name] = self.builder.input(name, kind, shape)
        return self._inputs[name]

    def weight(self, values: Tensor | np.ndarray) -> Value:
        array = values.detach().cpu().numpy() if isinstance(values, Tensor) else values
        self._weights += 1
        return self.builder.initializer(ir.tensor(array.copy()), f"weight_{self._weights}")

    def linear(self, layer: nn.Linear, x: Value, weight: Tensor | None = None) -> Value:
        product = self.op.MatMul(x, self.weight((layer.weight if weight is None else weight).T))
        return product if layer.bias is None else self.op.Add(product, self.weight(layer.bias))

    def join(self, *parts: Value, axis: int = 1) -> Value:
        return self.op.Concat(*parts, axis=axis)

    def outputs(self, name: str, count: int, *inputs: Value, **attributes: Any) -> list[Value]:
        """Add an operator that has `count` outputs, and return them."""
        return list(getattr(self.builder.op, name)(*inputs, _outputs=count, **attributes))

    def halves(self, x: Value) -> list[Value]:
        return self.outputs("Split", 2, x, axis=-1, num_outputs=2)

    def columns(self, x: Value, start: int, end: int, axis: int = 1) -> Value:
        return self.op.Slice(x, [start], [end], [axis])

    def save(self, path: Path, **outputs: tuple[Value, tuple[int | str, ...]]) -> None:
        for name, (value, shape) in outputs.items():
            value.dtype, value.shape = FLOATS, ir.Shape(shape)
            self.builder.add_output(value, name)
        ir.save(ir.Model(self._graph, ir_version=_IR_VERSION, producer_name="entitype"), path)

    @cached_property
    def sentences(self) -> "Sequences":
        return Sequences(self, self.input("lengths", INTEGERS, "sentences"))

    @cached_property
    def heads(self) -> Value:
        """(tokens,) The row of each token's head. A root is its own head."""
        op, heads, sentences = self.op, self.input("heads", INTEGERS, "tokens"), self.sentences
        row = op.Add(sentences.own_start, op.Sub(heads, 1))
        return op.Where(op.Greater(heads, 0), row, sentences.rows)


class Sequences:
    """Converts (tokens, width) to the padded (steps, sequences, width), and back."""

    def __init__(self, graph: OnnxGraph, lengths: Value) -> None:
        self.lengths, self._op = lengths, (op := graph.op)
        steps = op.Unsqueeze(op.Range(0, op.ReduceMax(lengths, keepdims=0), 1), [0])
        numbers = op.Unsqueeze(op.Range(0, op.Size(lengths), 1), [1])
        starts = op.Unsqueeze(op.CumSum(lengths, 0, exclusive=1), [1])
        real = op.Less(steps, sizes := op.Unsqueeze(lengths, [1]))  # (sequences, steps)

        def by_token(grid: Value) -> Value:
            return op.Compress(op.Expand(grid, op.Shape(real)), op.Reshape(real, [-1]))

        self.rows, self.own_start = by_token(op.Add(starts, steps)), by_token(starts)
        self.mirror = by_token(op.Sub(op.Add(starts, sizes), op.Add(steps, 1)))
        self._padded_rows = op.Transpose(op.Where(real, op.Add(starts, steps), 0))
        self._places = by_token(op.Add(op.Mul(steps, op.Size(lengths)), numbers))

    def padded(self, tokens: Value) -> Value:
        return self._op.Gather(tokens, self._padded_rows)

    def unpadded(self, padded: Value) -> Value:
        return self._op.Gather(self._op.Flatten(padded, axis=2), self._places)
