import math

import pytest
import torch

from entitype.common.labels import kinds_of
from entitype.common.masking import NO_LABEL
from entitype.pretrain.training.objective import top_level_loss


def test_the_top_level_loss_counts_every_type_of_the_labels_kind_as_right():
    kinds = torch.from_numpy(kinds_of(["/person/actor", "/location", "/person", "/personnel"]))
    scores = torch.tensor([[0.1, 0.2, 0.3, 0.4]] * 3).log().requires_grad_()
    loss = top_level_loss(scores, torch.tensor([0, NO_LABEL, 1]), kinds)
    assert loss.item() == pytest.approx(-math.log(0.1 + 0.3) - math.log(0.2))
    [gradient] = torch.autograd.grad(loss, scores)
    assert gradient.sign().tolist() == [[-1, 1, -1, 1], [0, 0, 0, 0], [1, -1, 1, 1]]
