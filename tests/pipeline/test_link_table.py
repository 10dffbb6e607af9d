"""The job's link table against a count in plain Python, and its pruning."""

import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.common.links.format import LINK_TABLE, NameKind
from entitype.common.links.keys import link_keys, spellings_of
from entitype.common.links.table import LinkTable
from entitype.pipeline.links import entities
from tests.pipeline.linked_wiki import ARTICLES, IDS, REDIRECTS, TYPES, build_linked_wiki

SAMPLE = Path(__file__).parents[1] / "samples" / "link-table-v1"
LINKS = [
    (source, REDIRECTS.get(target, target), shown or target)
    for source, text in ARTICLES.items()
    for target, shown in re.findall(r"\[\[([^]|]+)\|?([^]]*)]]", text)
]
TITLES = {*ARTICLES, *TYPES, *(target for _, target, _ in LINKS)}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_linked_wiki(tmp_path_factory.mktemp("wiki")) / "link-table"


def titles_of(table):
    return table.titles(np.arange(len(table.arrays["in_links"])))


def candidates_of(table):
    """Each key, spelling and title, with its kind and count."""
    arrays, titles = table.arrays, titles_of(table)
    keys = arrays["keys"].repeat(np.diff(arrays["candidates_ends"], prepend=0))
    columns = (arrays[name] for name in ("spellings", "candidates", "kinds", "counts"))
    rows = zip(keys, *columns, strict=True)
    return {(key, spelling, titles[entity]): tuple(rest) for key, spelling, entity, *rest in rows}


def neighbours_of(table):
    titles = titles_of(table)
    return {
        title: {titles[other] for other in table.runs("neighbours", np.array([entity]))[0]}
        for entity, title in enumerate(titles)
    }


@pytest.mark.parametrize("is_stored", [False, True])
def test_every_name_has_its_titles_and_counts_through_redirects(built, is_stored):
    counts, kinds = Counter((shown, target) for _, target, shown in LINKS), {}
    for name, title in {**{title: title for title in TITLES}, **REDIRECTS}.items():
        short = name.partition(" (")[0]
        kinds |= dict.fromkeys(
            [(short, title), (short.split(", ")[0], title)], NameKind.SHORT_TITLE
        )
        kinds[name, title] = NameKind.TITLE
    expected = {
        (*link_keys([name]), *spellings_of([name]), title): (
            kinds.get((name, title), NameKind.ANCHOR),
            counts[name, title],
        )
        for name, title in {*counts, *kinds}
        if title != "Orla"  # a disambiguation page
    }
    table = LinkTable.open(SAMPLE if is_stored else built)
    assert candidates_of(table) == expected
    ids = dict(zip(titles_of(table), table.arrays["wikidata_ids"], strict=True))
    assert ids == {title: IDS.get(title, 0) for title in TITLES}
    pairs = {(source, target) for source, target, _ in LINKS}
    assert neighbours_of(table) == {
        title: {title, *(one for pair in pairs if title in pair for one in pair)}
        for title in TITLES
    }


def test_it_is_the_same_however_the_job_is_cut(built, tmp_path, monkeypatch):
    monkeypatch.setattr(entities, "_LINKS_AT_ONCE", 5)
    cut = build_linked_wiki(tmp_path, split_bytes=1024)
    assert len(list(cut.glob("work/pages/*.json"))) > 2
    assert LINK_TABLE.verified(cut / "link-table") == LINK_TABLE.verified(built)


@given(st.integers(0, 2500))
def test_pruning_keeps_the_likeliest_candidates_that_fit(size):
    whole = LinkTable.open(SAMPLE)
    pruned = whole.pruned(size)
    assert sum(array.nbytes for array in pruned.arrays.values()) <= size
    before, after = candidates_of(whole), candidates_of(pruned)
    assert after.items() <= before.items()
    assert after or size < 150
    priors = dict(zip(before, whole.priors(slice(None)), strict=True))
    lost = max((priors[one] for one in before.keys() - after.keys()), default=0)
    assert all(priors[one] >= lost for one in after)


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        ("N.C.", "nc", True),
        ("Beyoncé", "BEYONCE", True),
        ("O’Hare", "#OHare", True),
        ("C++", "C", False),
        ("C#", "C", False),
        ("!!!", "?", False),
    ],
)
def test_a_key_ignores_case_accents_and_punctuation(one, other, are_alike):
    assert (len(set(link_keys([one, other]))) == 1) == are_alike


@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_has_the_keys_that_other_text_has(name):
    assert len(set(link_keys([f"e{name}", f"é{name}"]))) == 1


@pytest.mark.parametrize("size", [0, 60, 130])
def test_a_file_that_is_cut_short_is_named(tmp_path, size):
    file = shutil.copytree(SAMPLE, tmp_path / "table") / "counts.npy"
    file.write_bytes(file.read_bytes()[:size])
    with pytest.raises(InputError, match=r"counts\.npy is missing or damaged"):
        LinkTable.open(file.parent)
