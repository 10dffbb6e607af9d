"""People by their first name alone, which in much of Asia is the family name."""

from entitype.pipeline.columns.strings import holds, strings
from entitype.pipeline.mentions.batch import AnnotationBatch
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.names import EntityNames
from entitype.pipeline.mentions.sources import MentionSource


def add_first_names(context: Context, batch: AnnotationBatch, names: EntityNames) -> None:
    known, people = batch.referents, context.people(batch)
    parted = strings(map(context.name_forms.name_parts, known.names[people].tolist()))
    has_one = holds(lambda parts: len(parts) > 1 and not parts[0].endswith("."), parted)
    people, firsts = people[has_one], strings([parts[0] for parts in parted[has_one]])
    kept = ~batch.occur_in_lower_case(firsts, known.articles[people], ~known.primary[people])
    names.add(firsts[kept], people[kept], MentionSource.FIRST_NAME, only_if_new=True)
