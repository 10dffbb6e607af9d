"""What a corpus will cost to build, and what its rows will be like."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from entitype.common.shards import Corpus
from entitype.launch.estimate.costs import RATES, Cost, duration, size
from entitype.launch.estimate.dumps import unpacked_size
from entitype.pipeline.settings import TRAIN_TOKENIZER, CorpusSettings

# An estimate does not fetch a named tokenizer, so it assumes about BERT's vocabulary size.
_USUAL_VOCABULARY = 30_000


class CorpusShape(NamedTuple):
    """`pieces` is None where the dump's size is not known."""

    pieces: float | None
    row_pieces: float
    vocabulary: int
    is_built: bool

    @classmethod
    def of(cls, folder: Path) -> "CorpusShape":
        corpus = Corpus.open(folder)
        pieces, rows = corpus.total("pieces"), corpus.total("rows")
        return cls(pieces, max(pieces, 1) / max(rows, 1), corpus.word_pieces().size, is_built=True)


def corpus_cost(
    settings: CorpusSettings, downloads: Mapping[str, Cost]
) -> tuple[Cost, CorpusShape]:
    """`downloads` has the cost of each file that is yet to be downloaded."""
    wiki, items = RATES["wiki"], RATES["wikidata"]
    xml, how = unpacked_size(settings.dumps, downloads, wiki["packing"])
    counted = 1e9 * wiki["packing"] if xml is None else xml
    seconds, disk, work = (counted * wiki[rate] for rate in ("seconds", "bytes", "work_bytes"))
    notes = [
        f"The dump: {how}. {'Each GB of bz2' if xml is None else 'It'} takes "
        f"{duration(seconds, 'core-')} "
        f"and {size(disk)}, of which {size(work)} can be deleted afterwards."
    ]
    is_known = xml is not None
    if not is_known:
        seconds = disk = 0
    if settings.wikidata:
        json, how = unpacked_size([settings.wikidata], downloads, items["packing"])
        more = items["seconds"] * (1e9 * items["packing"] if json is None else json)
        subject = "Each GB of bz2" if json is None else "It"
        notes.append(f"Wikidata: {how}. {subject} takes {duration(more, 'core-')}.")
        seconds, is_known = seconds + (more if json else 0), is_known and json is not None
    notes.append(
        "The rates were measured on small samples of wikis, on another machine. They leave out "
        "start-up, type tables, and the parts that the merges write for a while."
    )
    is_trained = settings.tokenizer == TRAIN_TOKENIZER
    shape = CorpusShape(
        xml and xml * wiki["pieces"],
        settings.max_pieces * RATES["rows"]["fill"],
        settings.vocabulary_size if is_trained else _USUAL_VOCABULARY,
        is_built=False,
    )
    return Cost(notes, disk, seconds, is_known=is_known), shape
