"""The demo: its recipe, and then a few sentences through both taggers."""

import shlex

from entitype.common.progress import note
from entitype.formats.results import TaggedText
from entitype.launch.chain.recipe import Recipe
from entitype.launch.chain.running import run_recipe
from entitype.launch.chain.stage import StageKind

_EXAMPLES = (
    "Aldous Huxley moved from England to California in 1937.",
    "The World Bank opened an office in Armenia.",
    "Nora Ellison teaches history at Yale University.",
)
_OPENING = """\
The demo builds a corpus from Wikipedia with Apache Beam, pretrains an encoder on it with
DeepSpeed, and trains two taggers on the encoder's features. It takes a few minutes.
"""
_CLOSING = """
These scores show only that the chain works: the encoder is a toy, and the taggers were trained
and scored on about a hundred model-labelled sentences. To go on:

  echo "Ada Berg moved to Oslo." | entitype tag {tagger}
  entitype run simple-wikipedia --dry-run"""


def show_demo(recipe: Recipe) -> None:
    note(_OPENING)
    folders = [
        stage.result.parent for stage in run_recipe(recipe) if stage.kind == StageKind.TAGGERS
    ]

    from entitype.finetune import Tagger

    for folder in folders:
        print(f"\n{folder.name}:")
        for tagged in Tagger.load(folder).tag(_EXAMPLES):
            print(f"  {_bracketed(tagged)}")
    print(_CLOSING.format(tagger=shlex.quote(str(folders[0]))))


def _bracketed(tagged: TaggedText) -> str:
    text = tagged.text
    for entity in reversed(tagged.entities):
        text = f"{text[: entity.start]}[{entity.text} {entity.type}]{text[entity.end :]}"
    return text
