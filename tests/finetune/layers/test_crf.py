"""The CRF against an enumeration of every path."""

import re
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from entitype.finetune.layers.crf import Crf
from entitype.finetune.layers.packing import Packing
from entitype.finetune.models.soft_labels import SoftLabelled, soft_labels_of
from entitype.formats.sentences import Sentence, Span
from entitype.runtime.decoding.bioes import Bioes
from entitype.runtime.decoding.crf import TagScores
from tests.finetune.tagged import tags_to_spans

TAGS = Bioes(["x", "y"])
NAMES = ["O", *(f"{role}-{kind}" for kind in "xy" for role in "BIES")]
LEGAL = re.compile(r"(O|S-.|B-(.)(I-\2)*E-\2)*")
ONE_HOT = torch.eye(TAGS.size, dtype=torch.float64)
LENGTHS = st.lists(st.integers(1, 4), min_size=1, max_size=3)


def all_paths(length, constrained):
    paths = product(range(TAGS.size), repeat=length)
    return torch.tensor(
        [p for p in paths if not constrained or LEGAL.fullmatch("".join(NAMES[t] for t in p))]
    )


def path_scores(crf, emissions, paths):
    return (
        crf.start[paths[:, 0]]
        + emissions[torch.arange(paths.shape[1]), paths].sum(1)
        + crf.moves[paths[:, :-1], paths[:, 1:]].sum(1)
        + crf.end[paths[:, -1]]
    )


# At a scale of 12 some batches are just inside the scaled products' range, and others beyond it.
@pytest.mark.parametrize("scale", [1, 12, 300, 1e6])
@pytest.mark.parametrize("constrained", [True, False])
@settings(max_examples=12)
@given(LENGTHS, st.integers(0, 1000))
def test_loss_gradients_best_path_and_probabilities_match_enumeration(
    scale, constrained, lengths, seed
):
    torch.manual_seed(seed)
    crf = Crf(TAGS, constrained=constrained).double()
    for weight in crf.parameters():
        torch.nn.init.normal_(weight, std=scale)
    emissions = (scale * torch.randn(sum(lengths), TAGS.size, dtype=torch.float64)).requires_grad_()

    loss, gold, best, marginals = 0, [], [], []
    for sentence in emissions.split(lengths):
        paths = all_paths(len(sentence), constrained)
        scores = path_scores(crf, sentence, paths)
        chosen = int(torch.randint(len(paths), ()))
        loss = loss + scores.logsumexp(0) - scores[chosen]
        gold.append(paths[chosen])
        path, weights = paths[scores.argmax()], scores.detach().softmax(0)
        best.append((path, paths == path, weights))
        marginals.append(torch.einsum("p,ptk->tk", weights, ONE_HOT[paths]))

    packing = Packing.of(np.array(lengths))
    rows = packing.rows(np.cumsum(lengths) - lengths)
    fast = crf.loss(emissions[rows], torch.cat(gold)[rows], packing)
    torch.testing.assert_close(fast, loss)
    leaves = [emissions, *crf.parameters()]
    torch.testing.assert_close(torch.autograd.grad(fast, leaves), torch.autograd.grad(loss, leaves))

    decoder, sizes = crf.decoder(), np.array(lengths)
    passes = [TagScores(np.arange(len(sizes)), emissions.detach().numpy())]
    assessed = decoder.assess(passes, sizes)
    assert decoder.spans(passes, sizes) == [[one.span for one in own.spans] for own in assessed]
    for (spans, certainty), (path, agrees, weights) in zip(assessed, best, strict=True):
        assert [one.span for one in spans] == tags_to_spans([NAMES[tag] for tag in path])
        decisions = [slice(*one[:2]) for one in spans]
        decisions += [slice(at, at + 1) for at, tag in enumerate(path) if not tag]
        expected = [weights[agrees[:, part].all(1)].sum().item() for part in decisions]
        assert [one.score for one in spans] == pytest.approx(expected[: len(spans)])
        assert certainty == pytest.approx(min(expected))
    found = decoder.tag_probabilities(passes, sizes)
    assert found == pytest.approx(torch.cat(marginals).numpy(), abs=1e-3)


@pytest.mark.parametrize("constrained", [True, False])
@settings(max_examples=12)
@given(LENGTHS, st.integers(0, 1000))
def test_the_soft_loss_is_the_mean_loss_over_a_teachers_paths(constrained, lengths, seed):
    torch.manual_seed(seed)
    teacher, student = Crf(TAGS).double(), Crf(TAGS, constrained=constrained).double()
    for weight in student.parameters():
        torch.nn.init.normal_(weight)
    taught, own = 2 * torch.randn(2, sum(lengths), TAGS.size, dtype=torch.float64)
    own.requires_grad_()

    loss, marginals = 0, []
    for theirs, mine in zip(taught.split(lengths), own.split(lengths), strict=True):
        paths = all_paths(len(mine), True)
        total = path_scores(student, mine, all_paths(len(mine), constrained)).logsumexp(0)
        weights = path_scores(teacher, theirs, paths).softmax(0).detach()
        marginals.append(torch.einsum("p,ptk->tk", weights, ONE_HOT[paths]))
        loss = loss + weights @ (total - path_scores(student, mine, paths))

    packing = Packing.of(np.array(lengths))
    rows = packing.rows(np.cumsum(lengths) - lengths)
    fast = student.soft_loss(own[rows], torch.cat(marginals)[rows], packing)
    torch.testing.assert_close(fast, loss)
    leaves = [own, *student.parameters()]
    torch.testing.assert_close(torch.autograd.grad(fast, leaves), torch.autograd.grad(loss, leaves))


def test_a_teachers_probabilities_follow_their_types_and_an_unknown_type_is_outside():
    tag_probabilities = np.arange(9, dtype=np.float16)[None]
    sentences = [
        SoftLabelled(["a"], tags=Bioes(["y", "z"]), tag_probabilities=tag_probabilities),
        Sentence(["b"], [Span(0, 1, "x")]),
    ]
    assert soft_labels_of(sentences, TAGS).tolist() == [
        [5 + 6 + 7 + 8, 0, 0, 0, 0, 1, 2, 3, 4],
        [0, 0, 0, 0, 1, 0, 0, 0, 0],
    ]


def test_scores_that_favour_an_illegal_path_give_a_legal_one():
    emissions = torch.zeros(2, TAGS.size)
    emissions[0, NAMES.index("O")], emissions[1, NAMES.index("I-x")] = 50, 60
    emissions[1, NAMES.index("S-x")] = 1
    passes = [TagScores(np.array([0]), emissions.numpy())]
    assert Crf(TAGS).decoder().spans(passes, np.array([2])) == [[Span(1, 2, "x")]]


def test_a_long_sentence_with_sharp_scores_matches_the_log_space_recursion():
    torch.manual_seed(0)
    crf, emissions = Crf(TAGS), 10 * torch.randn(3000, TAGS.size, dtype=torch.float64)
    alpha = crf.start_mask + emissions[0]
    for scores in emissions[1:]:
        alpha = (alpha[:, None] + crf.move_mask).logsumexp(0) + scores
    expected = (alpha + crf.end_mask).logsumexp(0) - emissions[:, 0].sum()
    outside = torch.zeros(3000, dtype=torch.long)
    torch.testing.assert_close(crf.loss(emissions, outside, Packing.of(np.array([3000]))), expected)


@given(st.lists(st.lists(st.integers(0, TAGS.size - 1), min_size=1, max_size=6), min_size=1))
def test_any_path_is_read_as_the_scorer_reads_its_tags(paths):
    passes = [TagScores(np.arange(len(paths)), ONE_HOT[np.concatenate(paths)].numpy())]
    found = Crf(TAGS, constrained=False).decoder().spans(passes, np.array([*map(len, paths)]))
    assert found == [tags_to_spans([NAMES[tag] for tag in path]) for path in paths]


def test_entities_are_encoded_as_bioes():
    sentence = Sentence(list("abcdefg"), [Span(0, 3, "y"), Span(3, 4, "x"), Span(5, 7, "x")])
    tags = [NAMES[tag] for tag in TAGS.encode([sentence])]
    assert tags == ["B-y", "I-y", "E-y", "S-x", "O", "B-x", "E-x"]
