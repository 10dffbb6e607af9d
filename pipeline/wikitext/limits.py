"""Limits on the work for one page. They are counts, so they never depend on the machine's load.

Every step takes linear time, but a character of markup costs far more than a letter.
"""

from entitype.common.errors import EntitypeError

MAX_CHARACTERS = 3 * 2**20  # MediaWiki saves at most 2 MiB
MAX_TEMPLATES = 40_000
MAX_SIGNS = 100_000
MAX_DEPTH = 8  # of templates that print words
MAX_ARGUMENTS = 40

_SIGNS = ("[", "{", "&", "''", "\n", "//")


class PageSkipped(EntitypeError):  # noqa: N818
    """A page is beyond the limits. The job counts it, names it and goes on."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise PageSkipped("too long")


def check_templates(text: str) -> None:
    if len(text) > 2 * MAX_TEMPLATES and text.count("{{") > MAX_TEMPLATES:
        raise PageSkipped("too many templates")


def check_markup(text: str) -> None:
    """Limit the markup outside templates and tables, which is all that gets parsed."""
    if len(text) > MAX_SIGNS and sum(map(text.count, _SIGNS)) > MAX_SIGNS:
        raise PageSkipped("too much markup")
