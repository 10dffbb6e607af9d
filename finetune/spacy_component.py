"""A spaCy component that fills `doc.ents`: `nlp.add_pipe("entitype", config={"model": DIR})`."""

import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span

from entitype.common.links.format import LINK_TABLE_FOLDER, find_link_table
from entitype.common.names import listed_file
from entitype.common.names.list_files import ListFile
from entitype.formats.type_names import read_find

if TYPE_CHECKING:
    from entitype.finetune.api import Tagger

_TAGGER_LIST, _NAMES, _LINK = "list", "names", "link"


@Language.factory(
    "entitype",
    default_config={
        "overwrite_ents": False,
        "device": None,
        "find": None,
        "names": None,
        "link": None,
    },
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
)
class EntitypeComponent:
    """The tagger does its own tokenisation, and each entity is expanded to whole spaCy tokens.

    Entities that a document has already are kept, unless `overwrite_ents` is set.
    """

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str,
        overwrite_ents: bool,
        device: str | None,
        find: Any,
        names: str | None,
        link: str | None,
    ) -> None:
        self.names, self.link = names, link
        self.find = None if find is None else read_find(find)
        self.model, self.overwrite_ents, self.device = model, overwrite_ents, device
        if not Span.has_extension("entitype_score"):
            Span.set_extension("entitype_score", default=None)

    @cached_property
    def tagger(self) -> "Tagger":
        """Load at first use, since `from_disk` points to a saved pipeline's copy only later."""
        from entitype.finetune.api import Tagger

        return Tagger.load(
            self.model, self.device, find=self.find, names=self.names, link=self.link
        )

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        remaining = iter(docs)
        while batch := list(islice(remaining, batch_size)):
            for doc, tagged in zip(batch, self.tagger.tag(d.text for d in batch), strict=True):
                spans = [] if self.overwrite_ents else list(doc.ents)
                taken = {token.i for span in spans for token in span}
                for entity in tagged.entities:
                    span = doc.char_span(
                        entity.start,
                        entity.end,
                        entity.type,
                        kb_id=entity.title or entity.id or 0,
                        span_id=entity.id or 0,
                        alignment_mode="expand",
                    )
                    if span and taken.isdisjoint(tokens := range(span.start, span.end)):
                        span._.entitype_score = entity.score
                        spans.append(span)
                        taken.update(tokens)
                doc.set_ents(spans)
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Copy the tagger, its lists and its link table into the saved pipeline."""
        from entitype.finetune.tagger.locating import find_tagger

        found = find_tagger(self.model, by_names=bool(self.find))
        if isinstance(found, ListFile):
            _copy(found.path, Path(path, _TAGGER_LIST, found.path.name))
        else:
            _copy(found if isinstance(found, Path) else found.folder, Path(path))
        if self.names:
            listed = ListFile.find(self.names).path
            _copy(listed, Path(path, _NAMES, listed.name))
        if self.link:
            _copy(find_link_table(self.link), Path(path, _LINK, LINK_TABLE_FOLDER))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        folder, file = Path(path).resolve(), listed_file(self.model)
        self.model = f"names:{folder / _TAGGER_LIST / Path(file).name}" if file else str(folder)
        self.names = self.names and str(folder / _NAMES / Path(self.names).name)
        self.link = self.link and str(folder / _LINK)
        vars(self).pop("tagger", None)
        return self


def _copy(source: Path, copy: Path) -> None:
    if source.resolve() == copy.resolve():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, copy, dirs_exist_ok=True)
    else:
        shutil.copyfile(source, copy)
