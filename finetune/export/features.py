"""Each feature's layer as ONNX operators, from the arrays that runtime/features/ makes."""

from typing import Any

import numpy as np
import onnx_ir as ir
import torch
from torch import nn

from entitype.finetune.export.graph import FLOATS, INTEGERS, OnnxGraph, Value
from entitype.finetune.export.layers import padded_lstm
from entitype.finetune.features.base import Feature
from entitype.finetune.features.characters import CharacterCnn, CharacterLstm
from entitype.finetune.features.encoder.heads import (
    LOWER_CASE_PENALTY,
    THRESHOLD,
    EncoderHeads,
)
from entitype.finetune.features.frozen import FrozenLayers, MixedLayers
from entitype.finetune.features.lookups import Category, Word
from entitype.finetune.features.names.feature import NameFeature
from entitype.finetune.features.vectors.feature import Vectors


def feature_vectors(graph: OnnxGraph, feature: Feature[Any], number: int) -> Value:
    """Return the (tokens, width) vectors of the feature at index `number` of its stack."""
    op = graph.op

    def given(name: str, kind: ir.DataType, *shape: int | str) -> Value:
        return graph.input(f"{name}_{number}", kind, *shape)

    def rows(table: nn.Embedding, name: str) -> Value:
        return op.Gather(graph.weight(table.weight), given(name, INTEGERS, "tokens"))

    match feature:
        case Word() | Category():
            return rows(feature.table, "ids")
        case CharacterCnn() | CharacterLstm():
            spelled = given("characters", INTEGERS, "forms", "longest_form")
            if isinstance(feature, CharacterCnn):
                by_form = _character_cnn(graph, feature, spelled)
            else:
                by_form = _character_lstm(graph, feature, spelled)
            return op.Gather(by_form, given("forms", INTEGERS, "tokens"))
        case NameFeature():
            return given("names", FLOATS, "tokens", feature.width)
        case Vectors():
            vectors = op.Mul(given("vectors", FLOATS, "tokens", feature.width), feature.scale)
            return op.Add(vectors, rows(feature.changes, "changes"))
    assert isinstance(feature, MixedLayers)
    layers = given("states", FLOATS, "tokens", len(feature.weights), feature.width)
    layers = op.LayerNormalization(layers, graph.weight(torch.ones(feature.width)))
    if isinstance(feature, FrozenLayers):  # training read these from a float16 cache
        layers = op.Cast(op.Cast(layers, to=ir.DataType.FLOAT16), to=FLOATS)
    mix = graph.weight((feature.scale * feature.weights.softmax(0))[:, None])
    return op.ReduceSum(op.Mul(layers, mix), [1], keepdims=0)


def head_scores(graph: OnnxGraph, feature: EncoderHeads, number: int) -> Value:
    """(tokens, tags), as `tag_scores` gives them."""
    op, scorer = graph.op, feature.scorer
    states = graph.input(f"states_{number}", FLOATS, "tokens", 2, feature.encoder.width)
    first, mean = (op.Gather(states, layer, axis=1) for layer in (0, 1))
    places = op.LogSoftmax(graph.linear(scorer.place_head, first))
    words = op.LpNormalization(op.Add(mean, graph.linear(scorer.span_head, mean)))
    cosines = op.Pad(graph.linear(scorer.labels, words), [0, 1, 0, 0], THRESHOLD)
    fits = op.LogSoftmax(op.Mul(cosines, scorer.scale))
    (no_span, in_span), (no_type, of_type) = (
        (graph.columns(one, 0, 1), graph.columns(one, 1, feature.tags)) for one in (places, fits)
    )
    is_lower = op.Unsqueeze(graph.input(f"is_lower_{number}", FLOATS, "tokens"), [1])
    no_span = op.Sub(no_span, op.Mul(is_lower, LOWER_CASE_PENALTY))
    outside = op.ReduceLogSumExp(graph.join(no_span, op.Add(in_span, no_type)), [1])
    within = op.Flatten(op.Add(op.Unsqueeze(of_type, [2]), op.Unsqueeze(in_span, [1])))
    sources = np.full(feature.tags, len(feature.columns))  # the tags of added types get a zero
    sources[feature.columns] = np.arange(len(feature.columns))
    return op.Gather(
        op.Pad(graph.join(outside, within), [0, 0, 0, 1]), graph.weight(sources), axis=1
    )


def list_votes(graph: OnnxGraph, feature: NameFeature, number: int) -> Value:
    """(tokens, tags), as `Votes` gives them."""
    assert feature.votes
    op, weight = graph.op, feature.votes.weight
    listed = graph.input(f"listed_types_{number}", FLOATS, "tokens", len(weight))
    roles = graph.input(f"listed_roles_{number}", FLOATS, "tokens", 4)
    by_type = op.Unsqueeze(op.MatMul(listed, graph.weight(weight)), [2])
    return op.Pad(op.Flatten(op.Mul(by_type, op.Unsqueeze(roles, [1]))), [0, 1, 0, 0])


def _character_cnn(graph: OnnxGraph, feature: CharacterCnn, spelled: Value) -> Value:
    """Compute each window's response as the sum of three table rows, one for each character.

    The padding, -1, selects a table's last row, which stands for the edge of a word.
    """
    op, table = graph.op, torch.cat([feature.table.weight, feature.edge])
    left, middle, right = (table @ part.T for part in feature.filters.weight.chunk(3, 1))
    framed, end = op.Pad(spelled, [0, 1, 0, 1], -1), np.iinfo(np.int64).max
    real = op.Reshape(op.Greater(spelled, -1), [-1])
    responses = op.Gather(graph.weight(middle + feature.filters.bias), op.Compress(spelled, real))
    for side, start, stop in (left, 0, -2), (right, 2, end):
        beside = op.Compress(graph.columns(framed, start, stop), real)
        responses = op.Add(responses, op.Gather(graph.weight(side), beside))
    # Padding repeats a word's last window, which leaves the maximum unchanged.
    rows = op.Reshape(op.Sub(op.CumSum(op.Cast(real, to=INTEGERS), 0), 1), op.Shape(spelled))
    return op.ReduceMax(op.Gather(responses, rows), [1], keepdims=0)


def _character_lstm(graph: OnnxGraph, feature: CharacterLstm, spelled: Value) -> Value:
    op = graph.op
    lengths = op.ReduceSum(op.Cast(op.Greater(spelled, -1), to=INTEGERS), [1], keepdims=0)
    vectors = op.Gather(graph.weight(feature.table.weight), op.Transpose(spelled))
    _, last = padded_lstm(graph, feature.lstm, vectors, lengths)
    return op.Flatten(op.Transpose(last, perm=[1, 0, 2]))
