"""`python -m entitype.runtime`, which tags and serves without torch."""

from entitype.common.cli import new_app, run
from entitype.runtime.commands.tag import tag

if __name__ == "__main__":
    app = new_app()
    app.callback(help="Run an exported tagger.")(lambda: None)
    app.command()(tag)
    run(app, "python -m entitype.runtime")
