import pytest

from entitype.common.errors import InputError
from entitype.pretrain import Encoder, settings
from entitype.pretrain.encoder.convolutional import Convolutional
from entitype.pretrain.run.plan import TrainingPlan
from tests.pretrain.corpora import make_rows, write_corpus
from tests.pretrain.runs import tiny_plan


@pytest.fixture
def finished(corpus, tmp_path):
    """A run of 30 steps whose checkpoints have been deleted."""
    plan = tiny_plan(corpus, tmp_path)
    history = plan.history(steps=30, tokens=1000)
    Encoder(Convolutional(plan.settings.model, plan.pieces, plan.corpus.labels), history).save(
        tmp_path / "encoder"
    )
    return tmp_path


def test_a_length_in_tokens_becomes_steps_of_the_global_batch(corpus, tmp_path):
    epoch = sum(len(row["pieces"]) for row in make_rows(25) + make_rows(15, first=100))
    for rows, steps in (8, 15), (20, 6):
        chosen = settings.load("cluster", [f"tokens={3 * epoch}", f"batch.rows={rows}"])
        assert TrainingPlan.make(chosen, corpus, tmp_path).steps == steps


def test_a_run_is_done_however_it_would_be_carried_out_but_not_if_it_is_to_be_longer(
    corpus, finished
):
    assert tiny_plan(corpus, finished, "batch.accumulation=4", "log_every=9").is_done()
    assert not tiny_plan(corpus, finished, "steps=31").is_done()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=1", r"seed \(0, now 1\)"),
        ("batch.rows=4", "batch.rows"),
        ("masking.primary=0.1", "masking.primary"),
        ("optimizer.learning_rate=0.1", "optimizer.learning_rate"),
        ("steps=0", "trained for 30 steps"),
    ],
)
def test_a_finished_encoder_is_never_taken_for_another_or_replaced_by_one(
    corpus, finished, override, message
):
    with pytest.raises(InputError, match=message):
        tiny_plan(corpus, finished, override).is_done()


def test_a_corpus_without_training_rows_is_refused(tmp_path):
    with pytest.raises(InputError, match="no training rows"):
        tiny_plan(write_corpus(tmp_path / "c", [[]], [make_rows(2)]), tmp_path / "out")


def test_a_file_is_refused_as_the_output_folder(corpus, tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match="is a file"):
        tiny_plan(corpus, tmp_path / "out")
