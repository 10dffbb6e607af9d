"""What pretraining takes from DeepSpeed and TensorBoard beyond their documented interfaces."""

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from entitype.pretrain.training.log import TrainingLog
from entitype.pretrain.training.ranks import disable_shared_memory_operator


def test_deepspeed_does_not_compile_its_shared_memory_operator(monkeypatch):
    monkeypatch.setenv("DS_ACCELERATOR", "cpu")
    import deepspeed
    from deepspeed.comm.torch import build_shm_op

    builder = deepspeed.get_accelerator().create_op_builder("ShareMemCommBuilder")
    monkeypatch.setattr(type(builder), "load", lambda _: pytest.fail("It compiles the operator."))
    disable_shared_memory_operator()
    assert build_shm_op() is None


def test_tensorboard_reads_the_log(tmp_path):
    log = TrainingLog(tmp_path)
    log.rewind(0)
    log.add({"step": 3, "time": 1.0, "loss": 0.5})
    [event] = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/loss")
    assert (event.step, event.value) == (3, 0.5)
