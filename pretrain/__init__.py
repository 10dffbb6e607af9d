"""Encoders, convolutional or transformer, and their pretraining with DeepSpeed."""

from typing import TYPE_CHECKING

from entitype.common.lazy import lazy_imports

if TYPE_CHECKING:
    from entitype.pretrain.encoder.api import Encoder

__all__ = ["Encoder"]

__getattr__ = lazy_imports(__name__, Encoder="encoder.api")
