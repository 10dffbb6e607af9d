"""What a tagger's folder reveals about its owner's data."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from entitype.finetune.settings import FeatureSpec

_COPIES = {
    "names": "the names of {} as hashes, so anyone can check a guessed name and read its types",
    "vectors": "every word of {}, with its vector",
    "ls": "every word of {}, with its similarity to each type",
    "encoder": "the encoder {}, with its vocabulary and what it learned from its corpus",
    "hf": "the model {}, or only its id if it is from the hub and was not fine-tuned",
}
_OTHER_COPY = "a copy of {}"


def reveals_text(config: Mapping[str, Any]) -> bool:
    """Whether the folder reveals training text, as all did before format version 3.

    Their vocabulary and their segmenter kept the order of the text.
    """
    return not config["settings"].get("min_word_count") or bool(config.get("inherits_text"))


def folder_contents(config: Mapping[str, Any], quote: Callable[[str], str] = str) -> Iterator[str]:
    """Yield a sentence on each part that holds the user's data. `quote` formats file names."""
    settings = config["settings"]
    if reveals_text(config):
        yield (
            "Parts of the training text can be read from this folder, because an earlier entitype "
            "trained this tagger or the one that it started from, or because min_word_count is 0. "
            "Train it from the start, into a new folder, before you share it."
        )
    else:
        yield (
            f"vocabulary.json lists {config['words']:,} words that the training text has at least "
            f"{settings['min_word_count']} times, names among them, sorted and with their counts."
        )
        yield "segmenter.json has hashes of runs of up to three words that occur more than once."
    yield (
        "The weights were learned from the labelled names, and config.json has the files' names "
        "and checksums of their text."
    )
    for number, (name, source) in enumerate(map(FeatureSpec.parse, settings["features"])):
        if source:
            held = _COPIES.get(name, _OTHER_COPY).format(quote(source))
            yield f"features/{name}-{number} holds {held}."


def exported_contents(config: Mapping[str, Any]) -> Iterator[str]:
    """Like `folder_contents`, for the export of the tagger that has this config.json."""
    if reveals_text(config):
        yield "Parts of the training text can be read from inputs.json and segmenter.json."
    else:
        yield (
            "inputs.json lists the words that the training text has at least "
            f"{config['settings']['min_word_count']} times, names among them, sorted."
        )
    yield "The weights were learned from the labelled names."
    if any(source for _, source in map(FeatureSpec.parse, config["settings"]["features"])):
        yield "features/ holds each pretrained model, name table and vector file that it reads."
