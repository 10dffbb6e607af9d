"""Pages that gave no rows because something went wrong, counted and named."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from entitype.pipeline.kernels import KernelError
from entitype.pipeline.wikitext import PageSkipped

MAX_NAMED_PAGES = 1000


@dataclass
class Skips:
    reasons: Counter[str] = field(default_factory=Counter)
    pages: list[dict[str, str]] = field(default_factory=list)

    @contextmanager
    def guarding(self, title: str, doing: str) -> Iterator[None]:
        """Record an error as a skipped page, unless it shows that the machine is at fault.

        A rule that fails on one page in millions must not end the job.
        """
        try:
            yield
        except (KernelError, ImportError, MemoryError, OSError):
            raise
        except Exception as error:
            known = error.reason if isinstance(error, PageSkipped) else None
            reason = known or f"{type(error).__name__} while {doing}"
            self.reasons[reason] += 1
            if len(self.pages) < MAX_NAMED_PAGES:
                self.pages.append({"title": title, "reason": reason})

    def record(self) -> dict[str, Any]:
        return {"skipped": self.reasons, "skipped_pages": self.pages}
