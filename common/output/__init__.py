"""Writing output safely. A command removes or replaces only what it wrote, and never an input."""

from entitype.common.output.file import Destination
from entitype.common.output.folder import OutputFolder

__all__ = ["Destination", "OutputFolder"]
