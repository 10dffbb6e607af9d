"""The `entitype` command, recipes, tagging at scale, Slurm scripts and the demo."""

from typing import TYPE_CHECKING

from entitype.common.lazy import lazy_imports

if TYPE_CHECKING:
    from entitype.launch.tagging.handler import TaggerHandler

__all__ = ["TaggerHandler"]

__getattr__ = lazy_imports(__name__, TaggerHandler="tagging.handler")
