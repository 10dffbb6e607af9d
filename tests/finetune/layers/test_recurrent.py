"""The packed recurrences against textbook twins that see one sentence at a time."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from entitype.finetune.layers.gcn import Gcn, Trees
from entitype.finetune.layers.packing import Packing
from entitype.finetune.layers.recurrent import Lstm, SynLstm

UNITS = 3
LENGTHS = st.lists(st.integers(1, 6), min_size=1, max_size=5)


def pack(lengths):
    lengths = np.array(lengths)
    packing = Packing.of(lengths)
    return packing, packing.rows(np.cumsum(lengths) - lengths)


def random_input(tokens, width):
    return torch.randn(tokens, width, dtype=torch.float64, requires_grad=True)


def assert_same_values_and_gradients(fast, textbook, leaves):
    torch.testing.assert_close(fast, textbook)
    direction = torch.randn_like(fast)
    gradients = (
        torch.autograd.grad(output, leaves, direction, materialize_grads=True)
        for output in (fast, textbook)
    )
    torch.testing.assert_close(*gradients)


def textbook_syn_lstm(layer, direction, xs, gs):
    """Equations 1 to 8 of Xu et al. 2021."""
    w_o, w_f, w_i, w_u = layer.words.weight.view(2, 4, UNITS, -1)[direction]
    q_o, q_f, w_m, w_n = layer.graph.weight.view(2, 4, UNITS, -1)[direction]
    u_o, u_f, u_i, u_u, u_m, u_n = layer.recurrent[direction].T.view(6, UNITS, UNITS)
    b_o, b_f, b_i, b_u = layer.words.bias.view(2, 4, UNITS)[direction]
    a_o, a_f, b_m, b_n = layer.graph.bias.view(2, 4, UNITS)[direction]
    h = c = torch.zeros(UNITS, dtype=torch.float64)
    states = []
    for x, g in zip(xs, gs, strict=True):
        f = torch.sigmoid(w_f @ x + u_f @ h + q_f @ g + b_f + a_f)
        o = torch.sigmoid(w_o @ x + u_o @ h + q_o @ g + b_o + a_o)
        i = torch.sigmoid(w_i @ x + u_i @ h + b_i)
        m = torch.sigmoid(w_m @ g + u_m @ h + b_m)
        c_new = torch.tanh(w_u @ x + u_u @ h + b_u)
        s_new = torch.tanh(w_n @ g + u_n @ h + b_n)
        c = f * c + i * c_new + m * s_new
        h = o * torch.tanh(c)
        states.append(h)
    return torch.stack(states)


@settings(max_examples=25)
@given(LENGTHS)
def test_syn_lstm_follows_the_papers_equations(lengths):
    torch.manual_seed(sum(lengths))
    layer = SynLstm(4, 5, UNITS).double()
    for weight in layer.parameters():
        torch.nn.init.normal_(weight)
    x, g = random_input(sum(lengths), 4), random_input(sum(lengths), 5)
    packing, rows = pack(lengths)

    sentences = []
    for xs, gs in zip(x.split(lengths), g.split(lengths), strict=True):
        backward = textbook_syn_lstm(layer, 1, xs.flip(0), gs.flip(0)).flip(0)
        sentences.append(torch.cat([textbook_syn_lstm(layer, 0, xs, gs), backward], dim=1))

    fast = layer(x[rows], g[rows], packing)
    assert_same_values_and_gradients(fast, torch.cat(sentences)[rows], [x, g, *layer.parameters()])


@pytest.mark.parametrize("directions", [1, 2])
@settings(max_examples=20)
@given(LENGTHS)
def test_lstm_equals_torchs_own(directions, lengths):
    torch.manual_seed(sum(lengths))
    layer = Lstm(4, UNITS, directions=directions).double()
    x = random_input(sum(lengths), 4)
    packing, rows = pack(lengths)

    def in_torch_order(weight):
        o, f, i, c = weight.chunk(4)
        return torch.cat([i, f, c, o])

    weights = {}
    for d, suffix in enumerate(["l0", "l0_reverse"][:directions]):
        weights[f"weight_ih_{suffix}"] = in_torch_order(layer.inputs.weight.chunk(directions)[d])
        weights[f"bias_ih_{suffix}"] = in_torch_order(layer.inputs.bias.chunk(directions)[d])
        weights[f"weight_hh_{suffix}"] = in_torch_order(layer.recurrent[d].T)
        weights[f"bias_hh_{suffix}"] = torch.zeros(4 * UNITS, dtype=torch.float64)
    twin = torch.nn.LSTM(4, UNITS, bidirectional=directions == 2).double()
    textbook = torch.cat(
        [torch.func.functional_call(twin, weights, xs)[0] for xs in x.split(lengths)]
    )

    fast = layer(x[rows], packing)
    assert_same_values_and_gradients(fast, textbook[rows], [x, *layer.parameters()])


@settings(max_examples=25)
@given(LENGTHS)
def test_gcn_follows_equation_13(lengths):
    torch.manual_seed(sum(lengths))
    rng = np.random.default_rng(lengths)
    gcn = Gcn(4, 5, layers=2, dropout=0).double()
    g = random_input(sum(lengths), 4)
    packing, rows = pack(lengths)

    heads, matrices = [], []
    for length in lengths:
        order, tree, adjacency = rng.permutation(length), np.zeros(length, int), torch.eye(length)
        for place in range(1, length):
            word, head = order[place], order[rng.integers(place)]
            tree[word] = head + 1
            adjacency[word, head] = adjacency[head, word] = 1
        heads.append(tree)
        matrices.append(adjacency.double())
    adjacency, textbook = torch.block_diag(*matrices), g
    for layer in gcn.layers:
        summed = adjacency @ textbook @ layer.weight.T
        textbook = torch.relu(summed / adjacency.sum(1, keepdim=True) + layer.bias)

    fast = gcn(g[rows], Trees.of(np.concatenate(heads)[rows], packing))
    assert_same_values_and_gradients(fast, textbook[rows], [g, *gcn.parameters()])
