"""The `entitype` command, recipes, tagging at scale, Slurm scripts and the demo."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from entitype.launch.tagging.handler import TaggerHandler

__all__ = ["TaggerHandler"]


def __getattr__(name: str) -> Any:
    """Import Beam only for those who ask for the handler."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from entitype.launch.tagging import handler

    return handler.TaggerHandler
