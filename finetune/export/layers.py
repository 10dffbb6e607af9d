"""Each layer between the features and the tags, as ONNX operators. States are (tokens, width)."""

from typing import Any

import numpy as np
import onnx_ir as ir
from torch import nn

from entitype.finetune.export.graph import FLOATS, OnnxGraph, Value
from entitype.finetune.layers import sentence_encoders as encoders
from entitype.finetune.layers.gcn import Gcn
from entitype.finetune.layers.recurrent import Lstm, SynLstm

_ONNX_GATES = [2, 0, 1, 3]  # input, output, forget and candidate


def sentence_encoder(
    graph: OnnxGraph, encoder: encoders.SentenceEncoder, x: Value, graph_width: int
) -> Value:
    def g() -> Value:
        return graph.columns(x, 0, graph_width)

    match encoder:
        case encoders.BiLstm():
            return lstm(graph, encoder.lstm, x)
        case encoders.GcnSynLstm():
            return _syn_lstm(graph, encoder.lstm, x, _gcn(graph, encoder.gcn, g()))
        case encoders.GcnBiLstm():
            return lstm(graph, encoder.lstm, graph.join(x, _gcn(graph, encoder.gcn, g())))
        case encoders.BiLstmGcn():
            return _gcn(graph, encoder.gcn, lstm(graph, encoder.lstm, x))
        case encoders.DependencyGuidedLstm():
            h = lstm(graph, encoder.lower, graph.join(x, graph.op.Gather(g(), graph.heads)))
            pairs = graph.join(h, graph.op.Gather(h, graph.heads))
            return lstm(
                graph, encoder.upper, graph.op.Relu(graph.linear(encoder.interaction, pairs))
            )
    assert type(encoder) is encoders.SentenceEncoder
    return x


def lstm(graph: OnnxGraph, layer: Lstm, x: Value) -> Value:
    sentences = graph.sentences
    states, _ = padded_lstm(graph, layer, sentences.padded(x), sentences.lengths)
    return sentences.unpadded(graph.op.Transpose(states, perm=[0, 2, 1, 3]))


def padded_lstm(graph: OnnxGraph, layer: Lstm, x: Value, lengths: Value) -> tuple[Value, Value]:
    """(steps, sequences, width) -> (steps, directions, sequences, units), and the last states."""
    directions, units, _ = layer.recurrent.shape
    parts = layer.inputs.weight, layer.recurrent.mT, layer.inputs.bias
    inputs, recurrent, bias = (
        part.reshape(directions, 4, units, -1)[:, _ONNX_GATES].flatten(1, 2) for part in parts
    )
    biases = nn.functional.pad(bias[:, :, 0], (0, 4 * units))
    states, last = graph.outputs(
        "LSTM",
        2,
        x,
        *map(graph.weight, (inputs, recurrent, biases)),
        graph.op.Cast(lengths, to=ir.DataType.INT32),
        hidden_size=units,
        direction="bidirectional" if directions == 2 else "forward",
    )
    return states, last


def _syn_lstm(graph: OnnxGraph, layer: SynLstm, x: Value, g: Value) -> Value:
    """Both directions step together, and the second reads each sentence reversed."""
    op, sentences, units = graph.op, graph.sentences, layer.recurrent.shape[1]
    (x_shared, x_own), (g_shared, g_own) = (
        graph.halves(op.Reshape(one, [0, 2, -1]))
        for one in (graph.linear(layer.words, x), graph.linear(layer.graph, g))
    )
    projected = graph.join(op.Add(x_shared, g_shared), x_own, g_own, axis=2)
    ahead, back = (op.Gather(projected, direction, axis=1) for direction in (0, 1))
    both = (sentences.padded(one) for one in (ahead, op.Gather(back, sentences.mirror)))
    steps = graph.join(*(op.Unsqueeze(one, [1]) for one in both))  # (steps, 2, sentences, 6 units)
    recurrent = graph.weight(layer.recurrent)

    def step(op: Any, h: Value, c: Value, now: Value) -> list[Value]:
        parts = op.Split(op.Add(now, op.MatMul(h, recurrent)), axis=2, num_outputs=6, _outputs=6)
        output, forget, *sources = parts
        c = op.Mul(op.Sigmoid(forget), c)
        for gate, candidate in zip(sources[::2], sources[1::2], strict=True):
            c = op.Add(c, op.Mul(op.Sigmoid(gate), op.Tanh(candidate)))  # equation 7
        h = op.Mul(op.Sigmoid(output), op.Tanh(c))  # equation 8
        return [h, c, op.Identity(h)]

    def values(*names: str) -> list[Value]:
        return [ir.val(f"{scope}_{name}", FLOATS) for name in names]

    scope = f"syn_lstm_{recurrent.name}"
    graph.builder.push_module(scope)
    body = graph.builder.subgraph(
        step, values("h", "c", "now"), values("next_h", "next_c", "output")
    )
    graph.builder.pop_module()
    zeros = op.ConstantOfShape(op.Concat([2], op.Shape(sentences.lengths), [units], axis=0))
    *_, states = graph.outputs("Scan", 3, zeros, zeros, steps, body=body, num_scan_inputs=1)
    ahead, back = (sentences.unpadded(op.Gather(states, direction, axis=1)) for direction in (0, 1))
    return graph.join(ahead, op.Gather(back, sentences.mirror))


def _gcn(graph: OnnxGraph, layer: Gcn, g: Value) -> Value:
    op, heads = graph.op, graph.heads
    is_root = op.Equal(heads, graph.sentences.rows)
    attached = op.Unsqueeze(op.Cast(op.Not(is_root), to=FLOATS), [1])

    def neighbour_sums(values: Value) -> Value:
        """Sum the values of each token, its head and its dependents."""
        own = op.Add(values, op.Mul(op.Gather(values, heads), attached))
        places = op.Expand(op.Unsqueeze(heads, [1]), op.Shape(values))
        return op.ScatterElements(own, places, op.Mul(values, attached), reduction="add")

    degrees = neighbour_sums(op.Expand(graph.weight(np.ones(1, np.float32)), op.Shape(attached)))
    for linear in layer.layers:
        assert isinstance(linear, nn.Linear)
        g = op.Relu(graph.linear(linear, op.Div(neighbour_sums(g), degrees)))
    return g
