"""`python -m entitype.runtime`, which tags and serves without torch."""

from typing import TYPE_CHECKING

from entitype.common.cli import new_app, run
from entitype.formats.results import Tagging
from entitype.runtime.commands.serve import serve_command
from entitype.runtime.commands.tag import tag

if TYPE_CHECKING:
    from entitype.runtime.batches import BatchTagger


def _load(tagging: Tagging) -> "BatchTagger":
    """NumPy is imported only now, so that `--help` is instant."""
    from entitype.runtime.loading import load

    return load(tagging)


if __name__ == "__main__":
    app = new_app()
    app.callback(help="Run an exported tagger.")(lambda: None)
    app.command()(tag)
    app.command()(serve_command(_load, without=("find", "device")))
    run(app, "python -m entitype.runtime")
