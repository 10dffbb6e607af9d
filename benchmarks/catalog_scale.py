"""A synthetic catalog of English Wikipedia's size: its tasks' time and memory, and its size mapped.

The job's own tasks run, each step in a new process, from a type table and Wikidata's items to the
joined catalog and the link table. Facts come in the batches that splits write, so a much-linked
title is repeated as often as in a real job.
"""

import argparse
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks import english
from benchmarks.harness import SCRATCH, cpu_seconds, report, side
from entitype.common.links.format import LINK_TABLE_FOLDER
from entitype.common.links.table import LinkTable
from entitype.formats.results import Entity
from entitype.pipeline import storage
from entitype.pipeline.catalog.facts import FACTS, OWN_ARTICLE_RANK, Role
from entitype.pipeline.catalog.format import key_of
from entitype.pipeline.job.context import Worker
from entitype.pipeline.job.tasks.catalog import open_catalog
from entitype.pipeline.job.tasks.items import ITEMS
from entitype.pipeline.job.workspace import CATALOG_FOLDER, task_file
from entitype.pipeline.types.maps import load_wikidata_map
from entitype.pipeline.types.wikidata import HUMAN
from entitype.runtime.linking.linker import Linker

_PRODUCTS = ("tables", "wikidata", "redirects", "facts", "entities", "links", "catalog")
_LINK_PRODUCTS = ("link-names", "link-ranges", "link-table")
_TITLES, _LINKS, _CLASSES = 18e6, 200e6, 4.5e6
_FIRST_CLASS = 1 << 40  # above all of Wikidata's own ids
_ARTICLE_SHARE = 7 / 18  # of the titles; the rest are redirects
_LINKS_PER_BATCH = 30_000
_REDIRECTED_LINKS = 0.15
_PIPED_LINKS = 0.3  # show one of three other names of their target
_TYPES = pa.array([f"/type/{n % 113}\t/type/{n // 113}" for n in range(5000)], pa.large_string())


class SyntheticWiki:
    """Titles have about 20 characters. The links to the nth article go as n to the power -0.75."""

    def __init__(self, titles: int, links: int) -> None:
        self.articles = round(titles * _ARTICLE_SHARE)
        self.links_each = links / self.articles
        self.batches = max(1, links // _LINKS_PER_BATCH)
        self.titles = _texts("Title number", np.arange(titles))
        self.keys = np.fromiter((key_of(_title(n)) for n in range(titles)), np.uint64, titles)

    def facts(self, batch: int) -> pa.Table:
        return pa.concat_tables([*self._pages(batch), *self._links(batch)])

    def _share(self, batch: int, first: int, last: int) -> np.ndarray:
        return np.arange(*(first + (last - first) * n // self.batches for n in (batch, batch + 1)))

    def _targets(self, batch: int) -> np.ndarray:
        rng = np.random.default_rng(batch)
        edges = self._share(batch, 0, self.articles)[[0, -1]]
        count = int((edges[1] + 1) * self.links_each) - int(edges[0] * self.links_each)
        rank = rng.random(count) ** 4
        redirects = self.articles + rank * (len(self.keys) - self.articles)
        return np.where(
            rng.random(count) < _REDIRECTED_LINKS, redirects, rank * self.articles
        ).astype(int)

    def _pages(self, batch: int) -> Iterator[pa.Table]:
        articles, targets = self._share(batch, 0, self.articles), self._targets(batch)
        offsets = np.linspace(0, len(targets), len(articles) + 1).astype(np.int32)
        lists = pa.ListArray.from_arrays(offsets, self.keys[targets])
        yield _rows(Role.ARTICLE, self.keys[articles], targets=lists)
        typed = articles[articles % 4 > 0]
        types = _TYPES.take(typed % len(_TYPES))
        yield _rows(Role.TYPES, self.keys[typed], types, number=OWN_ARTICLE_RANK)
        redirects = self._share(batch, self.articles, len(self.keys))
        meant = self.keys[_meant(redirects, self.articles)]
        yield _rows(Role.REDIRECT, self.keys[redirects], self.titles.take(redirects), meant)

    def _links(self, batch: int) -> Iterator[pa.Table]:
        targets, redirects = self._targets(batch), self._share(batch, self.articles, len(self.keys))
        pages = self._share(batch, 0, self.articles), redirects, _meant(redirects, self.articles)
        seen = np.unique(np.concatenate([targets, *pages]), return_counts=True)[0]
        yield _rows(Role.TITLE, self.keys[seen], self.titles.take(seen), self.keys[seen])

        rng = np.random.default_rng([batch, 1])
        variant = (rng.random(len(targets)) < _PIPED_LINKS) * rng.integers(1, 4, len(targets))
        names, counts = np.unique(targets * 4 + variant, return_counts=True)
        plain, piped = names[names % 4 == 0] // 4, names[names % 4 > 0]
        keys = self.keys[plain]
        yield _rows(Role.ANCHOR, keys, self.titles.take(plain), keys, counts[names % 4 == 0])
        keys = self.keys[piped // 4]
        others = keys * (piped % 4 * 2 + 1).astype(np.uint64)  # stands in for the text's hash
        yield _rows(Role.ANCHOR, keys, _texts("Other name", piped), others, counts[names % 4 > 0])


def prepare(folder: str, scale: float) -> dict[str, int]:
    """What reading the dumps would leave, and a type table. Both give every article a type."""
    wiki, count = SyntheticWiki(round(_TITLES * scale), round(_LINKS * scale)), 0
    with Path(folder, "types.tsv").open("w") as table:
        table.writelines(f"{_title(n)}\t{_TYPES[n % len(_TYPES)]}\n" for n in range(wiki.articles))
    worker = _worker(folder, scale)
    workspace, tasks = worker.workspace, worker.plan.tasks
    for task in tasks["pages"]:
        with workspace.table_writer(task_file(task, "facts"), FACTS) as writer:
            for rows in map(wiki.facts, range(task.part, wiki.batches, len(tasks["pages"]))):
                writer.write_table(rows)
                count += len(rows)
    for task in tasks["items"]:
        pages, classes = (
            np.arange(task.part, total, len(tasks["items"]))
            for total in (wiki.articles, round(_CLASSES * scale))
        )
        with workspace.table_writer(file := task_file(task, "items"), ITEMS) as writer:
            writer.write_table(_items(wiki, pages, classes))
        workspace.complete(task, [file], {"counts": {"items_with_a_page": len(pages)}})
    return {"facts": count}


def _items(wiki: SyntheticWiki, pages: np.ndarray, classes: np.ndarray) -> pa.Table:
    """A third of the pages are people. The classes form a tree below those that a map lists."""
    tops, jobs = (
        [one.id for one in load_wikidata_map(name)] for name in ("classes", "occupations")
    )
    people = [([HUMAN], [jobs[n % len(jobs)], jobs[n % 97]]) for n in pages[::3].tolist()]
    others = [([_FIRST_CLASS + n // 2], []) for n in pages[len(people) :].tolist()]
    rows = [
        (number, title, *lists, [], None)
        for number, title, lists in zip(
            pages.tolist(), wiki.titles.take(pages).tolist(), people + others, strict=True
        )
    ]
    for n in classes.tolist():
        above = tops[n] if n < len(tops) else _FIRST_CLASS + n // 8
        rows.append((_FIRST_CLASS + n, None, [], [], [above], "river"))
    return pa.table(list(zip(*rows, strict=True)), schema=ITEMS)


def run_tasks(folder: str, scale: float, product: str) -> dict[str, float]:
    return english.run_tasks(_worker(folder, scale), product)


def look_up(folder: str, scale: float) -> dict[str, float]:
    worker, titles = _worker(folder, scale), round(_TITLES * scale)
    catalog, articles = open_catalog(worker), round(titles * _ARTICLE_SHARE)
    redirects = np.random.default_rng(0).integers(articles, titles, 20_000)
    started = time.process_time()
    found = [catalog.resolve(_title(number)).title for number in redirects]
    seconds = (time.process_time() - started) / len(redirects)
    if len(catalog) != articles or found != list(map(_title, _meant(redirects, articles))):
        raise SystemExit("The catalog is wrong.")
    stored = Path(folder, task_file(worker.plan.tasks["catalog"][0], CATALOG_FOLDER))
    return {"seconds": seconds, "mapped": _gigabytes(stored)}


def link(folder: str, scale: float) -> dict[str, float]:
    """Documents of ten mentions, each the title of a redirect."""
    [task], titles = _worker(folder, scale).plan.tasks["link-table"], round(_TITLES * scale)
    stored, articles = (
        Path(folder, task_file(task, LINK_TABLE_FOLDER)),
        round(titles * _ARTICLE_SHARE),
    )
    opening, table = cpu_seconds(lambda: LinkTable.open(stored)), LinkTable.open(stored)
    redirects = np.random.default_rng(0).integers(articles, titles, 20_000)
    mentions = [Entity(0, 1, _title(number), "", 1.0) for number in redirects]
    Linker(table).link([mentions[at : at + 10] for at in range(0, len(mentions), 10)])
    if [one.title for one in mentions] != list(map(_title, _meant(redirects, articles))):
        raise SystemExit("The link table is wrong.")
    return {
        "gigabytes": _gigabytes(stored),
        "milliseconds_to_open": 1000 * opening,
        "cpu_seconds_to_prune": cpu_seconds(lambda: table.pruned(round(100e6 * scale))),
    }


def _worker(folder: str, scale: float) -> Worker:
    table = f"{folder}/types.tsv"
    return english.worker_at(folder, scale, [(table, storage.identity(table))])


def _meant(redirects: np.ndarray, articles: int) -> np.ndarray:
    return redirects * 2_654_435_761 % articles


def _gigabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e9


def _title(number: int) -> str:
    return f"Title number {number}"


def _texts(prefix: str, numbers: np.ndarray) -> pa.Array:
    digits = pa.array(numbers).cast(pa.string())
    return pc.binary_join_element_wise(prefix, digits, " ").cast(pa.large_string())


def _rows(role, keys, text=None, other=0, number=0, targets=None) -> pa.Table:
    size = len(keys)
    columns = [
        np.full(size, role, np.uint8),
        keys,
        pa.repeat(pa.scalar("", pa.large_string()), size) if text is None else text,
        np.full(size, other, np.uint64),
        np.full(size, number, np.int64),
        pa.nulls(size, FACTS.field("targets").type) if targets is None else targets,
    ]
    return pa.table(columns, schema=FACTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="1 needs about 40 GB of disk")
    scale = parser.parse_args().scale
    folder = SCRATCH / "catalog"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        facts = side("catalog_scale.prepare", folder, scale)["facts"]
        steps = {
            one: side("catalog_scale.run_tasks", folder, scale, one)
            for one in _PRODUCTS + _LINK_PRODUCTS
        }
        found = side("catalog_scale.look_up", folder, scale)
        linking = side("catalog_scale.link", folder, scale)
        parts = sum(_gigabytes(folder / "work" / one) for one in _PRODUCTS[2:-1])
    finally:
        shutil.rmtree(folder)
    figures = {
        "facts": facts,
        "steps": steps,
        "parts_on_disk": f"{parts:.2f} GB",
        "microseconds_to_resolve_a_redirect": found["seconds"] * 1e6,
        "link_table": linking,
    }
    memory = max(step["peak_memory_mb"] for step in steps.values()) * 2**20 / 1e9
    sizes = {
        "peak_memory": (memory, 12),
        "mapped_for_english": (found["mapped"] / scale, 3),
        "link_table_for_english": (linking.pop("gigabytes") / scale, 3),
    }
    for name, (size, limit) in sizes.items():
        verdict = f" (limit {limit}: {'met' if size < limit else 'MISSED'})"
        is_judged = scale >= 1 or name != "peak_memory"  # which cannot be projected
        figures[name] = f"{size:.2f} GB{verdict * is_judged}"
    figures |= english.longest_tasks(english.projected(steps, scale))
    title = f"A synthetic catalog of {_TITLES * scale:,.0f} titles and {_LINKS * scale:,.0f} links"
    report(title, figures)


if __name__ == "__main__":
    main()
