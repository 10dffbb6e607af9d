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
from tests.finetune.tagged import tags_to_spans

TAGS = Bioes(["x", "y"])
NAMES = ["O", *(f"{role}-{kind}" for kind in "xy" for role in "BIES")]
LEGAL = re.compile(r"(O|S-.|B-(.)(I-\2)*E-\2)*")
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

    loss, gold, best, alone, prefix = 0, [], [], [], []
    for sentence in emissions.split(lengths):
        paths = all_paths(len(sentence), constrained)
        scores = path_scores(crf, sentence, paths)
        chosen = int(torch.randint(len(paths), ()))
        loss = loss + scores.logsumexp(0) - scores[chosen]
        gold.append(paths[chosen])
        best.append(paths[scores.argmax()])
        agrees = (paths == best[-1]).double()
        alone.append(scores.softmax(0) @ agrees)
        prefix.append(scores.softmax(0) @ agrees.cumprod(1))

    packing = Packing.of(np.array(lengths))
    rows = packing.rows(np.cumsum(lengths) - lengths)
    fast = crf.loss(emissions[rows], torch.cat(gold)[rows], packing)
    torch.testing.assert_close(fast, loss)
    leaves = [emissions, *crf.parameters()]
    torch.testing.assert_close(torch.autograd.grad(fast, leaves), torch.autograd.grad(loss, leaves))

    with torch.no_grad():
        path = crf.decode(emissions[rows], packing)
        assert path.tolist() == torch.cat(best)[rows].tolist()
        log_alone, log_given = crf.probabilities(emissions[rows], path, packing)
        torch.testing.assert_close(log_alone.exp(), torch.cat(alone)[rows])
        chains = [given.cumsum(0).exp() for given in log_given[np.argsort(rows)].split(lengths)]
        torch.testing.assert_close(torch.cat(chains), torch.cat(prefix))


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

    loss = 0
    for theirs, mine in zip(taught.split(lengths), own.split(lengths), strict=True):
        paths = all_paths(len(mine), True)
        total = path_scores(student, mine, all_paths(len(mine), constrained)).logsumexp(0)
        weights = path_scores(teacher, theirs, paths).softmax(0).detach()
        loss = loss + weights @ (total - path_scores(student, mine, paths))

    packing = Packing.of(np.array(lengths))
    rows = packing.rows(np.cumsum(lengths) - lengths)
    fast = student.soft_loss(own[rows], teacher.marginals(taught[rows], packing), packing)
    torch.testing.assert_close(fast, loss)
    leaves = [own, *student.parameters()]
    torch.testing.assert_close(torch.autograd.grad(fast, leaves), torch.autograd.grad(loss, leaves))


def test_a_teachers_chances_follow_their_types_and_an_unknown_type_is_outside():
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
    path = Crf(TAGS).decode(emissions, Packing.of(np.array([2])))
    assert [NAMES[tag] for tag in path] == ["O", "S-x"]


def test_a_long_sentence_with_sharp_scores_matches_the_log_space_recursion():
    torch.manual_seed(0)
    crf, emissions = Crf(TAGS), 10 * torch.randn(3000, TAGS.size, dtype=torch.float64)
    alpha = crf.start_bar + emissions[0]
    for scores in emissions[1:]:
        alpha = (alpha[:, None] + crf.move_bar).logsumexp(0) + scores
    expected = (alpha + crf.end_bar).logsumexp(0) - emissions[:, 0].sum()
    outside = torch.zeros(3000, dtype=torch.long)
    torch.testing.assert_close(crf.loss(emissions, outside, Packing.of(np.array([3000]))), expected)


@given(st.lists(st.lists(st.integers(0, TAGS.size - 1), min_size=1, max_size=6), min_size=1))
def test_any_path_is_read_as_the_scorer_reads_its_tags(paths):
    starts = np.cumsum([0, *map(len, paths)])[:-1]
    expected = [
        Span(start + span.start, start + span.end, span.type)
        for start, path in zip(starts, paths, strict=True)
        for span in tags_to_spans([NAMES[tag] for tag in path])
    ]
    assert list(TAGS.decode(np.concatenate(paths), starts)) == expected


def test_entities_are_encoded_as_bioes():
    sentence = Sentence(list("abcdefg"), [Span(0, 3, "y"), Span(3, 4, "x"), Span(5, 7, "x")])
    tags = [NAMES[tag] for tag in TAGS.encode([sentence])]
    assert tags == ["B-y", "I-y", "E-y", "S-x", "O", "B-x", "E-x"]
