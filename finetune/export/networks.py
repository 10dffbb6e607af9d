"""The graphs of a tagger's network and of its parser."""

from functools import reduce
from pathlib import Path
from typing import Any, cast

import numpy as np

from entitype.finetune.export.features import feature_vectors, head_scores, list_votes
from entitype.finetune.export.graph import FLOATS, INTEGERS, GraphDraft, Value
from entitype.finetune.export.layers import lstm, sentence_encoder
from entitype.finetune.features.base import Feature
from entitype.finetune.layers.emissions import Emissions
from entitype.finetune.layers.sentence_encoders import SentenceEncoder
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.parsing.biaffine import SLOPE, BiaffineParser


def write_network(network: TaggerNetwork, path: Path) -> None:
    draft, features = GraphDraft(), network.stack.features if network.reads_features else []
    op, size = draft.op, network.tags.size
    shared = [feature_vectors(draft, feature, number) for number, feature in enumerate(features)]

    def emitted(vectors: list[Value], encoder: SentenceEncoder, emissions: Emissions) -> Value:
        x = draft.join(*(vectors[number] for number in network.order))
        states = sentence_encoder(draft, encoder, x, network.graph_width)
        return draft.linear(emissions, states, emissions.whole_weight())

    parts = []
    if features:
        votes = [list_votes(draft, names, number) for number, names in network.lists.items()]
        own = reduce(op.Add, votes, emitted(shared, network.encoder, network.emissions))
        parts.append((own, 1 - network.heads_share))
    if network.heads:
        parts.append((head_scores(draft, network.heads, len(features)), network.heads_share))
    scores = reduce(op.Add, (one if share == 1 else op.Mul(one, share) for one, share in parts))
    for added in network.added_types:
        vectors = list(shared)
        for key, feature in added.features.items():
            vectors[int(key)] = feature_vectors(draft, cast(Feature[Any], feature), int(key))
        own = emitted(vectors, added.encoder, added.emissions)
        own = op.Add(own, op.Sub(draft.columns(scores, 0, 1), draft.columns(own, 0, 1)))
        sources = np.arange(size)
        sources[added.columns.cpu().numpy()] = size + 1 + np.arange(len(added.columns))
        scores = op.Gather(draft.join(scores, own), draft.weight(sources), axis=1)
    draft.save(path, scores=(scores, ("tokens", size)))


def write_parser(parser: BiaffineParser, path: Path) -> None:
    draft, features = GraphDraft(), parser.stack.features
    op, sentences = draft.op, draft.sentences
    x = draft.join(*(feature_vectors(draft, one, number) for number, one in enumerate(features)))
    upper = lstm(draft, parser.upper, lower := lstm(draft, parser.lower, x))
    dependent, head = draft.halves(op.LeakyRelu(draft.linear(parser.arc_roles, upper), alpha=SLOPE))
    query = draft.linear(parser.biaffine, dependent)
    words = op.MatMul(
        op.Transpose(sentences.padded(query), perm=[1, 0, 2]),
        op.Transpose(sentences.padded(head), perm=[1, 2, 0]),
    )
    root = op.MatMul(query, draft.weight(parser.root[:, None]))
    arcs = draft.join(root, sentences.unpadded(op.Transpose(words, perm=[1, 0, 2])))
    roles = op.LeakyRelu(draft.linear(parser.relation_roles, upper), alpha=SLOPE)
    draft.save(
        path,
        pos=(draft.linear(parser.pos, lower), ("tokens", parser.pos.out_features)),
        arcs=(arcs, ("tokens", "root_and_longest")),
        roles=(roles, ("tokens", parser.relation_roles.out_features)),
    )


def write_relations(parser: BiaffineParser, path: Path) -> None:
    op = (draft := GraphDraft()).op
    roles = draft.input("roles", FLOATS, "tokens", parser.relation_roles.out_features)
    dependent, head = draft.halves(roles)
    has_head = op.Cast(op.Greater(draft.input("heads", INTEGERS, "tokens"), 0), to=FLOATS)
    head = op.Mul(op.Gather(head, draft.heads), op.Unsqueeze(has_head, [1]))
    scores = draft.linear(parser.relations, draft.join(dependent, head, op.Mul(dependent, head)))
    draft.save(path, relations=(scores, ("tokens", parser.relations.out_features)))
