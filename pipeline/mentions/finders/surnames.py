"""People by their surname alone."""

from collections.abc import Sequence

from entitype.common.arrays import Integers
from entitype.pipeline.columns.hashing import grouped, places_in, string_hashes
from entitype.pipeline.columns.strings import Strings, flattened
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.names import EntityNames
from entitype.pipeline.mentions.runs import CapitalisedRuns
from entitype.pipeline.mentions.sources import MentionSource
from entitype.pipeline.mentions.word_lists import WordLists


def add_surnames(context: Context, batch: AnnotationBatch, names: EntityNames) -> None:
    names.add(*_all_surnames(context, batch), MentionSource.SURNAME)


def mark_surnames(context: Context, batch: AnnotationBatch, runs: CapitalisedRuns) -> None:
    """Label the surnames of people that later finders added. Of two people, the later one wins."""
    surnames, people = _all_surnames(context, batch)
    surnames, people = surnames[::-1], people[::-1]
    borne = grouped(string_hashes(surnames), batch.referents.articles[people])
    bearers = places_in(borne, batch.hashes(runs))
    runs, people = runs[bearers >= 0], people[bearers[bearers >= 0]]
    kept = ~batch.occur_in_lower_case(runs.texts, runs.articles, batch.start_sentences(runs.starts))
    batch.mark(runs.starts[kept], runs.ends[kept], MentionSource.SURNAME, people[kept])


def _all_surnames(context: Context, batch: AnnotationBatch) -> tuple[Strings, Integers]:
    """Return all known people's surnames, and the referent of each."""
    people = context.people(batch)
    parted = map(context.name_forms.name_parts, batch.referents.names[people].tolist())
    owners, surnames = flattened([_surnames(context.word_lists, parts) for parts in parted])
    return surnames, people[owners]


def _surnames(word_lists: WordLists, parts: Sequence[str]) -> Sequence[str]:
    if len(parts) < 3:
        return parts[-1:]
    both = " ".join(parts[-2:])
    surnames = [parts[-1], both, both[0].upper() + both[1:], f"{parts[0]} {parts[-1]}"]
    if word_lists.double_surnames and parts[-2] not in word_lists.given_names:
        surnames.append(parts[-2])
    return surnames
