import numpy as np
import pytest

from entitype.finetune.features.vectors.feature import Vectors
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.settings import InputSettings
from entitype.formats.sentences import Sentence
from entitype.runtime.features.text import Text


@pytest.mark.parametrize(("stored", "given"), [(0.1, 0.1), (0.5, 0.5), (40, 0.5)])
def test_large_vectors_shrink_by_one_factor_which_the_training_words_set(tmp_path, stored, given):
    path = tmp_path / "vectors.txt"
    path.write_text(f"Ada {stored} {-stored}\nOslo {-stored} {stored}\nLyon {3 * stored} 0\n")
    feature = Vectors(
        str(path), InputSettings(), Vocabulary.learn([Sentence(["Ada", "Oslo", "?"])])
    )
    prepared = feature.prepare(Text.of([Sentence(["Ada", "Lyon", "?"])], reused=False))
    vectors = feature(prepared, np.arange(3)).detach().numpy()
    assert vectors == pytest.approx(given * np.array([[1, -1], [3, 0], [0, 0]]))
