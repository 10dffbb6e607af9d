import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.shards import CORPUS, SCHEMA
from entitype.finetune.experiments.analysis import attention, breakdowns
from entitype.finetune.experiments.analysis.mistakes import find_mistakes
from entitype.finetune.experiments.analysis.pretraining import CorpusMentions
from entitype.finetune.layers.packing import Packing
from entitype.finetune.layers.recurrent import SynLstm
from entitype.formats.evaluation import Scores, score
from entitype.formats.sentences import Sentence, Span
from entitype.pretrain import Encoder
from tests.finetune import toy


@st.composite
def spans(draw, size=12):
    edges = sorted(draw(st.sets(st.integers(0, size), max_size=6)))
    kinds = draw(st.lists(st.sampled_from(["", "A", "B"]), min_size=6, max_size=6))
    return [Span(a, b, kind) for a, b, kind in zip(edges, edges[1:], kinds, strict=False) if kind]


@given(spans(), spans())
def test_parts_and_mistakes_account_for_every_entity_once(wanted, found):
    gold = [Sentence(list("abcdefghijkl"), wanted)]
    whole = score(gold, [found])
    for parts in (breakdowns.ENTITY_LENGTHS, breakdowns.seen_in({"a", "bc"})):
        split = breakdowns.split_scores(gold, [found], parts).values()
        for count in ("gold", "predicted", "correct"):
            assert sum(getattr(part, count) for part in split) == getattr(whole, count)
    for name, part in breakdowns.split_scores(gold, [found], breakdowns.types(gold)).items():
        assert part == whole.by_type[name]
    mistakes = list(find_mistakes(gold, [found]))
    assert sum(len(m.gold) for m in mistakes) == whole.gold - whole.correct
    assert sum(len(m.predicted) for m in mistakes) == whole.predicted - whole.correct


def test_lengths_fall_in_the_papers_ranges():
    def part(parts, words, entity):
        return parts.of(Sentence(["w"] * words), Span(0, entity, "A"))

    sentences = [part(breakdowns.SENTENCE_LENGTHS, words, 1) for words in (14, 15, 59, 60, 900)]
    assert sentences == ["1–14", "15–29", "45–59", "60+", "60+"]
    assert [part(breakdowns.ENTITY_LENGTHS, 9, size) for size in (1, 5, 6)] == ["1", "5", "6+"]


def test_a_part_without_gold_entities_has_no_f1():
    seeds = [
        {"a": Scores(2, 2, 1), "b": Scores(0, 3, 0)},
        {"a": Scores(2, 2, 2), "b": Scores(0, 0, 0)},
    ]
    means = breakdowns.mean_scores(seeds)
    assert means == {"a": {"f1": 75, "gold": 2}, "b": {"f1": None, "gold": 0}}


def test_errors_are_told_apart_by_kind():
    wanted = [Span(0, 1, "A"), Span(2, 3, "A"), Span(3, 6, "A"), Span(7, 8, "A")]
    found = [Span(1, 2, "A"), Span(2, 3, "B"), Span(3, 4, "A"), Span(5, 6, "A"), Span(7, 8, "A")]
    mistakes = list(find_mistakes([Sentence(list("abcdefgh"), wanted)], [found]))
    assert [m.kind for m in mistakes] == ["missed", "spurious", "wrong type", "wrong boundary"]
    assert mistakes[-1].predicted == found[2:4]


def test_pretraining_mentions_match_however_their_words_are_cut(tmp_path):
    def shard(name, text, *places):
        row = {"text": text, "mentions": [{"start": a, "end": b} for a, b in places]}
        pq.write_table(pa.Table.from_pylist([row], SCHEMA), tmp_path / name)
        return [{"file": name, "rows": 1}]

    shards = {
        "train": shard("a.parquet", "Åsa left St. John's for Oslo", (0, 3), (9, 19)),
        "validation": shard("b.parquet", "Lyon", (0, 4)),
    }
    CORPUS.write(tmp_path, {"fingerprint": "mentions-test", "shards": shards})
    sentence = Sentence(["St", ".", "John", "'s"])
    for mentions in (CorpusMentions(tmp_path), CorpusMentions(tmp_path)):  # made, then cached
        assert breakdowns.surface_form(sentence, Span(0, 4, "LOC")) in mentions
        assert [name in mentions for name in ("Åsa", "Oslo", "Lyon")] == [True, False, False]


def test_the_gate_m_follows_the_papers_equation():
    torch.manual_seed(0)
    lengths, units = np.array([2, 4, 3]), 3
    layer = SynLstm(4, 5, units)
    torch.nn.init.normal_(layer.recurrent)
    packing = Packing.of(lengths)
    rows = packing.rows(np.cumsum(lengths) - lengths)
    x, g = torch.randn(9, 4), torch.randn(9, 5)
    output = layer(x[rows], g[rows], packing)
    h, m = (
        t[np.argsort(rows)].view(9, 2, units)
        for t in (output, layer.graph_gate(g[rows], output, packing))
    )

    sentence = np.repeat(range(3), lengths)
    for direction, step in enumerate((-1, 1)):
        w, b = (p.view(2, 4, units, -1)[direction, 2] for p in layer.graph.parameters())
        u = layer.recurrent[direction].T.view(6, units, units)[4]
        for t in range(9):
            inside = 0 <= t + step < 9 and sentence[t + step] == sentence[t]
            before = h[t + step, direction] if inside else torch.zeros(units)
            expected = torch.sigmoid(w @ g[t] + u @ before + b[:, 0])
            torch.testing.assert_close(m[t, direction], expected)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return Encoder.load(toy.write_encoder(tmp_path_factory.mktemp("encoder") / "encoder"), "cpu")


def test_attention_is_that_of_torchs_own_layer(encoder):
    block, seen = encoder.model.network.attention, []
    words = ["Ada", "left", "."]
    with block.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
        encoder.embed([[words]])
    twin = torch.nn.MultiheadAttention(encoder.width, block.heads)
    with torch.no_grad():
        twin.in_proj_weight.copy_(
            torch.cat([block.query.weight, block.key.weight, block.value.weight])
        )
        twin.in_proj_bias[: encoder.width] = block.query.bias
        pieces = twin(seen[0][[0, 3, 7]], seen[0], seen[0])[1].mean(0)
    expected = [float(word.max()) for word in pieces.split([3, 4, 1])]
    assert encoder.attention(words) == pytest.approx(expected, abs=1e-6)


def test_a_document_of_many_windows_shares_out_all_its_attention(encoder):
    shares = encoder.attention(list("Adale") * 40)
    assert shares.sum() == pytest.approx(1)
    assert shares.min() > 0


def test_top_words_are_different_words_with_letters(encoder):
    words = ["Ada", "Ada", ".", ".", "Oslo", "Lyon", "left", "Mira", "Berg", "Jon"]
    [document] = attention.most_attended(encoder, [Sentence(["Ada", "."]), Sentence(words)])
    shares = encoder.attention(words)
    ranked = dict.fromkeys(words[n] for n in np.argsort(-shares) if words[n] != ".")
    assert (document["document"], list(document["words"])) == (2, list(ranked)[:5])
