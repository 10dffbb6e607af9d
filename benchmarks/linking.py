"""Linking: its accuracy on given mentions, or with `--speed` what it costs an exported tagger.

The tables are those of the large sample and of an eighth of it. They take about three CPU minutes
to build, and are kept in runs/bench/linking/.
"""

import argparse
import json
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np

from benchmarks.by_names import corpus
from benchmarks.harness import (
    CROSSNER,
    DATA,
    SCRATCH,
    cpu_seconds,
    crossner,
    entitype,
    existing,
    report,
)
from entitype.common.arrays import find, ranges
from entitype.common.links.format import find_link_table
from entitype.common.links.keys import link_keys, spellings_of
from entitype.common.links.table import LinkTable
from entitype.formats.documents.records import batched
from entitype.formats.labelled import read_sentences
from entitype.formats.results import Entity, Tagging
from entitype.runtime.linking.linker import Linker
from entitype.runtime.loading import load

OUT = SCRATCH / "linking"
TARGET_PERCENT, MOST_SLOWDOWN = 61, 1.25
SURE, SENTENCES_A_DOCUMENT, ROUNDS = 0.7, 20, 7


def accuracy(folder: Path, file: Path, tagger: str | None) -> dict[str, float]:
    """Percentages of all mentions. A null title is wrong, since every mention has an article."""
    records = list(map(json.loads, file.read_text().splitlines()))
    gold = [title for record in records for title in record["wikipedia_titles"]]
    table = LinkTable.open(find_link_table(folder))

    def right(titles: list) -> float:
        return 100 * mean(one == other for one, other in zip(titles, gold, strict=True))

    def linked(documents: list[list[Entity]]) -> float:
        Linker(table).link(documents)
        return right([entity.title for document in documents for entity in document])

    lines = map(json.loads, entitype("link", folder, file).splitlines())
    found = [{(one["start"], one["end"]): one for one in line["entities"]} for line in lines]
    answers = [
        own.get(tuple(span), {"title": None, "link_score": 0})
        for own, record in zip(found, records, strict=True)
        for span in record["index"]
    ]
    sure = [(one, title) for one, title in zip(answers, gold, strict=True) if _is_sure(one)]
    mentions = [one for record in records for one in _mentions(record, {})]
    known = [_candidates(table, mention.text) for mention in mentions]
    figures = {
        "counts_alone": right([commonest for commonest, _ in known]),
        "each_mention_alone": linked([[mention] for mention in mentions]),
        "entitype_link": right([answer["title"] for answer in answers]),
        "among_the_candidates": 100 * mean(map(list.__contains__, [k for _, k in known], gold)),
        "null": 100 * mean(answer["title"] is None for answer in answers),
        f"mean_link_score_from_{SURE}": 100 * mean(one["link_score"] for one, _ in sure),
        f"right_from_{SURE}": 100 * mean(one["title"] == title for one, title in sure),
    }
    if tagger:
        tagged = map(json.loads, entitype("tag", tagger, file).splitlines())
        types = ({(e["start"], e["end"]): e["type"] for e in one["entities"]} for one in tagged)
        figures["with_the_taggers_types"] = linked(list(map(_mentions, records, types)))
    return figures


def _is_sure(answer: dict) -> bool:
    return answer["link_score"] >= SURE


def _mentions(record: dict, types: dict) -> list[Entity]:
    text = record["text"]
    return [Entity(a, b, text[a:b], types.get((a, b), ""), 1.0) for a, b in record["index"]]


def _candidates(table: LinkTable, name: str) -> tuple[str | None, list[str]]:
    """The commonest target of its links, as it is spelled if it has any, and all candidates."""
    names, is_known = find(table.arrays["keys"], link_keys([name]))
    places = ranges(*table.bounds("candidates", names[is_known]))
    entities, counts, spellings = (
        table.arrays[one][places] for one in ("candidates", "counts", "spellings")
    )
    titles, own = table.titles(entities), counts * (spellings == spellings_of([name]))
    counts = own if own.any() else counts
    return titles[np.argmax(counts)] if counts.any() else None, titles


def slowdown(tagger: str, folder: Path) -> dict[str, dict]:
    """On CrossNER's dev sentences as plain text. The tagger must have no table of its own."""
    plain, linking = load(Tagging(tagger)), load(Tagging(tagger, link=str(folder)))
    sentences = [one.tokens for name in CROSSNER for one in read_sentences(crossner(name, "dev"))]
    words, lines, figures = sum(map(len, sentences)), list(map(" ".join, sentences)), {}
    for name, size in (("a_sentence_a_text", 1), ("long_texts", SENTENCES_A_DOCUMENT)):
        texts = [" ".join(lines[at : at + size]) for at in range(0, len(lines), size)]
        batches = list(batched(texts, str))
        found = [
            entity for batch in batches for one in linking.tag(batch) for entity in one.entities
        ]
        rounds = [
            [cpu_seconds(partial(list, map(one.tag, batches))) for one in (plain, linking)]
            for _ in range(ROUNDS)
        ]
        ratio = median(slow / fast for fast, slow in rounds)
        verdict = "met" if ratio <= MOST_SLOWDOWN else "MISSED"
        figures[name] = {
            "words_an_entity": words / len(found),
            "percent_with_a_title": 100 * mean(one.title is not None for one in found),
            "words_a_second_without_linking": words / median(fast for fast, _ in rounds),
            "time_with_linking": f"{ratio:.3g} times (limit {MOST_SLOWDOWN}: {verdict})",
        }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", choices=["dev", "test"], default="test")
    parser.add_argument("--types-from", metavar="TAGGER", help="also link with this one's types")
    parser.add_argument("--speed", metavar="DIR", help="time this exported tagger instead")
    given = parser.parse_args()
    OUT.mkdir(parents=True, exist_ok=True)
    if given.speed:
        return report("What linking costs a tagger", slowdown(given.speed, corpus(1, OUT)))
    file = existing(DATA / "linking" / f"{given.on}.jsonl")
    figures = {
        name: accuracy(corpus(share, OUT), file, given.types_from)
        for name, share in (("an_eighth_of_the_large_sample", 8), ("all_of_it", 1))
    }
    if given.on == "test":
        is_met = figures["all_of_it"]["entitype_link"] >= TARGET_PERCENT
        figures[f"target_of_{TARGET_PERCENT}"] = "met" if is_met else "MISSED"
    return report(f"Given mentions of {file.name} that get the right title, in percent", figures)


if __name__ == "__main__":
    main()
