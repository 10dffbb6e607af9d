"""An item's open labels, from the labels of its Wikidata classes and occupations."""

from collections.abc import Iterable, Mapping

from entitype.pipeline.open_labels.parsers import phrase_parser
from entitype.pipeline.types.maps import load_wikidata_map
from entitype.pipeline.types.wikidata import HUMAN, WikidataItem

_MOST_LABELS = 4  # which leaves room for those of the item's article
_MAPS_LANGUAGE = "en"
_MAINTENANCE = "Wikimedia"  # as in "Wikimedia list article", in any language


class ClassLabels:
    def __init__(self, names: Iterable[tuple[int, str]], language: str) -> None:
        """`names` are the dump's class labels. In English, the maps supply those that it lacks."""
        maps = ("classes", "occupations") if language == _MAPS_LANGUAGE else ()
        listed = {one.id: one.label for name in maps for one in load_wikidata_map(name)}
        self._labels: Mapping[int, list[str]] = {
            class_: _read(name, language)
            for class_, name in (listed | dict(names)).items()
            if class_ != HUMAN and _MAINTENANCE not in name
        }

    def of_item(self, item: WikidataItem) -> list[str]:
        own = (self._labels.get(class_, ()) for class_ in (*item.occupations, *item.classes))
        return list(dict.fromkeys(label for labels in own for label in labels))[:_MOST_LABELS]


def _read(name: str, language: str) -> list[str]:
    """Return the labels for a class's name: the name itself, in a language without rules."""
    phrases = phrase_parser(language)
    if not phrases.rules.has_definition:
        return [" ".join(name.lower().split())]
    labels = phrases.of_description(name)[:1]
    return [text for label in labels for text in (label.head, label.modified) if text]
