"""The graphs of a tagger's network and of its parser."""

from functools import reduce
from pathlib import Path
from typing import Any, cast

import numpy as np

from entitype.finetune.export.features import feature_vectors, head_scores, list_votes
from entitype.finetune.export.graph import FLOATS, INTEGERS, OnnxGraph, Value
from entitype.finetune.export.layers import lstm, sentence_encoder
from entitype.finetune.features.base import Feature
from entitype.finetune.layers.emissions import Emissions
from entitype.finetune.layers.sentence_encoders import SentenceEncoder
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.parsing.biaffine import SLOPE, BiaffineParser


def write_network(network: TaggerNetwork, path: Path) -> None:
    graph, features = OnnxGraph(), network.stack.features if network.reads_features else []
    op, size = graph.op, network.tags.size
    shared = [feature_vectors(graph, feature, number) for number, feature in enumerate(features)]

    def emitted(vectors: list[Value], encoder: SentenceEncoder, emissions: Emissions) -> Value:
        x = graph.join(*(vectors[number] for number in network.order))
        states = sentence_encoder(graph, encoder, x, network.graph_width)
        return graph.linear(emissions, states, emissions.whole_weight())

    parts = []
    if features:
        votes = [list_votes(graph, names, number) for number, names in network.lists.items()]
        own = reduce(op.Add, votes, emitted(shared, network.encoder, network.emissions))
        parts.append((own, 1 - network.heads_share))
    if network.heads:
        parts.append((head_scores(graph, network.heads, len(features)), network.heads_share))
    scores = reduce(op.Add, (one if share == 1 else op.Mul(one, share) for one, share in parts))
    for added in network.added_types:
        vectors = list(shared)
        for key, feature in added.features.items():
            vectors[int(key)] = feature_vectors(graph, cast(Feature[Any], feature), int(key))
        own = emitted(vectors, added.encoder, added.emissions)
        own = op.Add(own, op.Sub(graph.columns(scores, 0, 1), graph.columns(own, 0, 1)))
        sources = np.arange(size)
        sources[added.columns.cpu().numpy()] = size + 1 + np.arange(len(added.columns))
        scores = op.Gather(graph.join(scores, own), graph.weight(sources), axis=1)
    graph.save(path, scores=(scores, ("tokens", size)))


def write_parser(parser: BiaffineParser, path: Path) -> None:
    graph, features = OnnxGraph(), parser.stack.features
    op, sentences = graph.op, graph.sentences
    x = graph.join(*(feature_vectors(graph, one, number) for number, one in enumerate(features)))
    upper = lstm(graph, parser.upper, lower := lstm(graph, parser.lower, x))
    dependent, head = graph.halves(op.LeakyRelu(graph.linear(parser.arc_roles, upper), alpha=SLOPE))
    query = graph.linear(parser.biaffine, dependent)
    words = op.MatMul(
        op.Transpose(sentences.padded(query), perm=[1, 0, 2]),
        op.Transpose(sentences.padded(head), perm=[1, 2, 0]),
    )
    root = op.MatMul(query, graph.weight(parser.root[:, None]))
    arcs = graph.join(root, sentences.unpadded(op.Transpose(words, perm=[1, 0, 2])))
    roles = op.LeakyRelu(graph.linear(parser.relation_roles, upper), alpha=SLOPE)
    graph.save(
        path,
        pos=(graph.linear(parser.pos, lower), ("tokens", parser.pos.out_features)),
        arcs=(arcs, ("tokens", "root_and_longest")),
        roles=(roles, ("tokens", parser.relation_roles.out_features)),
    )


def write_relations(parser: BiaffineParser, path: Path) -> None:
    op = (graph := OnnxGraph()).op
    roles = graph.input("roles", FLOATS, "tokens", parser.relation_roles.out_features)
    dependent, head = graph.halves(roles)
    has_head = op.Cast(op.Greater(graph.input("heads", INTEGERS, "tokens"), 0), to=FLOATS)
    head = op.Mul(op.Gather(head, graph.heads), op.Unsqueeze(has_head, [1]))
    scores = graph.linear(parser.relations, graph.join(dependent, head, op.Mul(dependent, head)))
    graph.save(path, relations=(scores, ("tokens", parser.relations.out_features)))
