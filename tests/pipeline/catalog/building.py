"""A catalog of a wiki that fits in memory."""

import numpy as np
import pyarrow as pa

from entitype.common.partitions import by_range
from entitype.pipeline.catalog import Catalog, merge
from entitype.pipeline.catalog.facts import Facts
from entitype.pipeline.catalog.format import key_of
from entitype.pipeline.catalog.link_facts import LinkFacts
from entitype.pipeline.catalog.redirects import Redirects


def merge_facts(batches, folder, ranges=1):
    """The job's steps, without its files."""

    def spread(tables):
        cut = [by_range(rows, ranges) for rows in tables]
        return [[pa.table(parts[number]) for parts in cut] for number in range(ranges)]

    redirects = Redirects.gather(batches)
    facts = spread(merge.follow_redirects(rows, redirects) for rows in batches)
    found = [merge.merge_entities(pa.concat_tables(parts)) for parts in facts]
    keys = np.concatenate([one.arrays["keys"] for one in found])
    sizes = [len(one.arrays["keys"]) for one in found]
    for one, names, size in zip(found, spread(one.names for one in found), sizes, strict=True):
        one.arrays.update(
            merge.merge_names(names, sizes) | merge.number_links(one.links, size, keys)
        )
    merge.join_ranges([(one.arrays, one.type_sets) for one in found], redirects, folder)


def build_catalog(folder, articles, redirects=None, types=None):
    facts, links = Facts(), LinkFacts()
    for article in articles:
        links.add(article)
    for title, target in (redirects or {}).items():
        facts.add_redirect(title, target)
    for title, its_types in (types or {}).items():
        facts.add_types(title, its_types, rank=0)
    merge_facts([facts.take(), links.take()], folder)
    return Catalog.open(folder)


def aliases(catalog, entity):
    """Its redirects and then its anchors, each as text, source and count."""
    return [
        (text, source, count)
        for source in ("redirect", "anchor")
        for found in [catalog.aliases(np.array([entity]), redirects=source == "redirect")]
        for text, count in zip(found.texts, found.counts, strict=True)
    ]


def named(catalog, text):
    _, entities, links = catalog.candidates(np.array([key_of(text)], np.uint64), 100)
    return list(zip(entities, links, strict=True))


def out_links(catalog, entity):
    links, [start], [size] = catalog.out_links(np.array([entity]))
    return links[start : start + size].tolist()
