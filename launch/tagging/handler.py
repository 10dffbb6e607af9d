"""The model handler with which people put a tagger into a Beam pipeline of their own."""

from collections.abc import Iterable, Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from apache_beam.ml.inference.base import ModelHandler, PredictionResult

from entitype.common.errors import InputError
from entitype.common.records.file import quote_value
from entitype.formats.results import NameListOptions, Tagging
from entitype.formats.type_names import Find, read_find
from entitype.launch.tagging.loading import load


class TaggerHandler(ModelHandler[Any, PredictionResult, Any]):
    """For `RunInference`. An example is a text, None, or a dict with either as its `text_field`.

    Each result's `inference` is a list of `Entity`. `find`, `names` and `link` are as for
    `Tagger.load`. Other keywords are those of `ModelHandler`.
    """

    def __init__(
        self,
        tagger: str | Path,
        *,
        find: Find | None = None,
        names: str | Path | None = None,
        link: str | Path | None = None,
        text_field: str = "text",
        min_score: float = 0.0,
        join_lines: bool = False,
        device: str | None = None,
        **options: Any,
    ) -> None:
        # Beam passes over a keyword that it does not know.
        known = {*signature(ModelHandler.__init__).parameters, "env_vars"} - {"kwargs"}
        if unknown := options.keys() - known:
            raise TypeError(f"TaggerHandler got an unexpected keyword argument {min(unknown)!r}.")
        super().__init__(**options)
        types = () if find is None else tuple(read_find(find).items())
        self._tagging = Tagging(
            str(tagger),
            device,
            min_score=min_score,
            join_lines=join_lines,
            find=types,
            names=NameListOptions.of(names),
            link=None if link is None else str(link),
        )
        self._text_field = text_field

    def load_model(self) -> Any:
        return load(self._tagging)

    def update_model_path(self, model_path: str | None = None) -> None:
        """Beam calls this with each tagger that `model_metadata_pcoll` names, and then loads it."""
        if model_path:
            self._tagging = self._tagging._replace(tagger=model_path)

    def run_inference(
        self, batch: Sequence[Any], model: Any, inference_args: dict[str, Any] | None = None
    ) -> Iterable[PredictionResult]:
        items = model.tag([self._text(example) for example in batch])
        return [
            PredictionResult(example, item.entities, self._tagging.tagger)
            for example, item in zip(batch, items, strict=True)
        ]

    def _text(self, example: Any) -> str:
        text = example.get(self._text_field, example) if isinstance(example, Mapping) else example
        if not isinstance(text, str | None):
            raise InputError(
                f"{quote_value(example)} is no text, and has none as {self._text_field!r}. Give "
                "TaggerHandler texts, or dicts and their text_field."
            )
        return text or ""
