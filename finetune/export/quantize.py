"""Quantizing a graph's matrix products and embedding tables to 8-bit integers.

ONNX Runtime's own quantizer gives a whole batch one scale. One token's outliers then cost all the
others their precision, and a text's entities depend on the texts beside it. Here each token has a
scale of its own.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes.common import RemoveUnusedNodesPass

from entitype.common.arrays import Floats

_LEAST_WEIGHTS = 4096  # smaller matrices are not worth quantizing
# A processor without VNNI adds pairs of products in 16 bits, which 8-bit weights would overflow.
_MOST_WEIGHT, _MOST_INPUT, _ZERO = 63, 127, 128
_TINY = np.float32(1e-12)


def quantize(path: Path) -> None:
    """Rewrite the file in place. Recurrent layers stay in float32."""
    model = ir.load(path)
    ir.external_data.load_to_model(model)
    graph, rewriter = model.graph, _Rewriter(model.graph)
    for node in list(graph):
        if result := rewriter.rewritten(node):
            result.dtype, result.shape = ir.DataType.FLOAT, node.outputs[0].shape
            ir.convenience.replace_nodes_and_values(
                graph, node, [node], rewriter.take_nodes(), node.outputs, [result]
            )
    RemoveUnusedNodesPass()(model)
    path.with_name(f"{path.name}.data").unlink(missing_ok=True)
    ir.save(model, path)


class _Rewriter:
    def __init__(self, graph: ir.Graph) -> None:
        self._graph, self._nodes = graph, list[ir.Node]()
        # Attention's three products share their input, and ALBERT's layers their weights.
        self._rows, self._matrix = cache(self._quantized_rows), cache(self._quantized_matrix)

    def rewritten(self, node: ir.Node) -> ir.Value | None:
        if node.op_type not in ("Gather", "MatMul", "Gemm"):
            return None
        first, second, *bias = (one for one in node.inputs if one is not None)
        setting = node.attributes.get_int
        if node.op_type == "Gather":
            if setting("axis") or not _is_large_matrix(first):
                return None
            table, scales = self._matrix(first, 1, _MOST_INPUT, False)
            rows = self._op("Cast", self._op("Gather", table, second), to=ir.DataType.FLOAT)
            return self._op("Mul", rows, self._op("Gather", scales, second))
        factors = (node.attributes.get_float(name, 1.0) for name in ("alpha", "beta"))
        if setting("transA") or set(factors) != {1.0} or not _is_large_matrix(second):
            return None
        inputs, row_scales = self._rows(first)
        weights, scales = self._matrix(second, 0, _MOST_WEIGHT, bool(setting("transB")))
        sums = self._op("MatMulInteger", inputs, weights, np.uint8(_ZERO))
        product = self._op("Mul", self._op("Cast", sums, to=ir.DataType.FLOAT), scales)
        product = self._op("Mul", product, row_scales)
        return self._op("Add", product, *bias) if bias else product

    def take_nodes(self) -> list[ir.Node]:
        nodes, self._nodes = self._nodes, []
        return nodes

    def _quantized_rows(self, x: ir.Value) -> tuple[ir.Value, ir.Value]:
        largest = self._op("ReduceMax", self._op("Abs", x), np.array([-1]))
        scales = self._op("Div", self._op("Add", largest, _TINY), np.float32(_MOST_INPUT))
        scaled = self._op("Mul", x, self._op("Reciprocal", scales))
        return self._op("QuantizeLinear", scaled, np.float32(1), np.uint8(_ZERO)), scales

    def _quantized_matrix(
        self, value: ir.Value, axis: int, most: int, transposed: bool
    ) -> tuple[ir.Value, ir.Value]:
        """Return int8 weights and their scales. All the weights along `axis` share a scale."""
        assert value.const_value
        matrix: Floats = value.const_value.numpy().T if transposed else value.const_value.numpy()
        scales = (np.abs(matrix).max(axis, keepdims=True) + _TINY) / most
        return self._constant(np.rint(matrix / scales).astype(np.int8)), self._constant(scales)

    def _op(self, name: str, *inputs: Any, **attributes: Any) -> ir.Value:
        values = [one if isinstance(one, ir.Value) else self._constant(one) for one in inputs]
        self._nodes.append(node := ir.node(name, values, attributes))
        node.name = node.outputs[0].name = f"int8_{len(self._graph)}_{len(self._nodes)}"
        return node.outputs[0]

    def _constant(self, array: NDArray[Any]) -> ir.Value:
        name = f"int8_constant_{len(self._graph.initializers)}"
        value = ir.val(name, const_value=ir.tensor(np.array(array, order="C")))
        self._graph.register_initializer(value)
        return value


def _is_large_matrix(value: ir.Value) -> bool:
    tensor = value.const_value
    if tensor is None or tensor.dtype != ir.DataType.FLOAT:
        return False
    return len(tensor.shape) == 2 and tensor.size >= _LEAST_WEIGHTS
