"""The GPU's code path. Meta tensors hold no data, so a step that waited for a value would fail."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch._dynamo.testing import CompileCounterWithBackend
from torch.utils._python_dispatch import TorchDispatchMode

from entitype.common.masking import NO_LABEL, MaskedRows
from entitype.pretrain.data.batches import MaskedBatch
from entitype.pretrain.model.network import TypePredictor
from entitype.pretrain.model.settings import ModelSettings
from entitype.pretrain.settings import load
from entitype.pretrain.training.objective import TypingObjective, summed_loss
from tests.pretrain.corpora import LABELS, word_counts

META = torch.device("meta")
SHAPE = ModelSettings(
    width=32, layers=2, residual_layers=(1,), heads=2, feed_forward=32, lexicon=True
)


def make_batch(lengths):
    """Every fifth token has a label, except in the first row."""
    places = np.arange(sum(lengths))
    labels = np.where((places % 5 == 0) & (places >= lengths[0]), places % 3, NO_LABEL)
    return MaskedBatch.of(MaskedRows(places % 19, labels, np.array(lengths)), window=512, pad=True)


def make_model():
    torch.manual_seed(0)
    model = TypePredictor(SHAPE, vocabulary=19, types=3)
    model.network.lexicon.fill(word_counts({"Ada": 1, "Oslo": 20}))
    return model


def loss_and_gradients(model, batch):
    loss = summed_loss(model(batch.packed), batch.labels) / batch.labelled
    return [loss, *torch.autograd.grad(loss, list(model.parameters()))]


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.calls.setdefault(operation.__name__, []).extend(args)
        return operation(*args, **(kwargs or {}))


def test_a_bf16_step_stays_on_its_device_reads_nothing_back_and_fuses_attention():
    model, batch = make_model().to(META, torch.bfloat16), make_batch([30, 512, 7]).to(META)
    with Operations() as seen:
        loss_and_gradients(model, batch)
    tensors = [
        value for values in seen.calls.values() for value in values if torch.is_tensor(value)
    ]
    assert {tensor.device for tensor in tensors} == {META}
    assert {"_varlen_attn.default", "_varlen_attn_backward.default"} <= seen.calls.keys()


def test_the_whole_objective_reads_nothing_back_either():
    rows = MaskedRows(np.arange(9), np.array([0, *[NO_LABEL] * 8]), np.array([9]))
    batch = MaskedBatch.of(rows, np.array([*[NO_LABEL] * 8, 5]), window=512).to(META)
    objective = TypingObjective(make_model(), load("mini"), LABELS).to(META, torch.bfloat16)
    gradients = torch.autograd.grad(objective(batch)[0], list(objective.parameters()))
    assert {gradient.device for gradient in gradients} == {META}


def test_the_fused_kernel_is_told_where_each_rows_keys_and_queries_lie():
    packed = make_batch([10, 12, 7]).packed
    assert packed.rows.offsets.dtype == packed.wanted_rows.offsets.dtype == torch.int32
    assert packed.rows.offsets.tolist() == [0, 10, 22, 29, 32]
    assert packed.wanted_rows.offsets.tolist() == [0, 1, 4, 5, 6]


@given(st.lists(st.lists(st.booleans(), max_size=20), max_size=8), st.booleans())
def test_no_sequence_without_a_query_reaches_a_kernel_and_no_label_is_lost(rows, pad):
    is_labelled = np.array([flag for row in rows for flag in row], bool)
    ids, lengths = np.arange(len(is_labelled)), np.array([len(row) for row in rows], np.int64)
    batch = MaskedBatch.of(
        MaskedRows(ids, np.where(is_labelled, ids, NO_LABEL), lengths), window=4, pad=pad
    )
    assert min(batch.packed.wanted_rows.lengths) > 0
    assert max(batch.packed.rows.lengths) <= 4
    real = batch.labels != NO_LABEL
    assert batch.packed.ids[batch.packed.wanted][real].tolist() == ids[is_labelled].tolist()
    assert batch.labels[real].tolist() == ids[is_labelled].tolist()


def test_batches_of_one_padded_size_share_one_compiled_graph_with_the_same_results():
    plain, compiled = make_model().eval(), make_model().eval()
    compiler = CompileCounterWithBackend("aot_eager")
    compiled.network.convolutions.compile(backend=compiler, dynamic=False, fullgraph=True)
    for lengths in [500, 500], [3, 400, 400, 190], [100, 512, 399]:
        lengths[0] += 1012 - sum(lengths) - len(lengths)
        batch = make_batch(lengths)
        torch.testing.assert_close(*(loss_and_gradients(m, batch) for m in (compiled, plain)))
    assert compiler.frame_count == 1


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_in_bf16_gives_the_cpus_loss_and_gradients():
    model, batch = make_model().eval(), make_batch([30, 512, 7, 300])
    expected = loss_and_gradients(model, batch)
    with torch.autocast("cuda", torch.bfloat16):
        found = loss_and_gradients(model.cuda(), batch.pin_memory().to(torch.device("cuda")))
    torch.testing.assert_close(found, expected, atol=0.01, rtol=0.05, check_device=False)
