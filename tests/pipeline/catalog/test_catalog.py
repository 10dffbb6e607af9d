from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.pipeline.catalog import Catalog
from entitype.pipeline.catalog.facts import Facts, type_facts
from entitype.pipeline.catalog.link_facts import LinkFacts
from entitype.pipeline.catalog.merge import MAX_ALIASES
from entitype.pipeline.records import Article, Link, Paragraph
from tests.pipeline.catalog.building import aliases, build_catalog, merge_facts, named, out_links


def article(title, links, **more):
    paragraphs = [Paragraph(text, links=[Link(0, len(text), target)]) for text, target in links]
    return Article(title, paragraphs, **more)


TITLES = ["A", "B", "C", "D (x)", "D (y)", "Ø", "北京", "H"]
titles = st.sampled_from(TITLES)
links = st.lists(st.tuples(st.sampled_from(["A", "D", "an ø", "B"]), titles), max_size=6)
types = st.sampled_from([("/a",), ("/b", "/a"), ("my label",)])


@given(
    st.dictionaries(titles, links),
    st.dictionaries(titles, titles),
    st.lists(st.dictionaries(titles, types, max_size=4), max_size=3),
    st.integers(1, 5),
)
def test_a_merged_catalog_agrees_with_plain_dictionaries(
    tmp_path_factory, articles, redirects, tables, ranges
):
    def final(title):
        seen = [title]
        while seen[-1] in redirects and seen[-1] not in articles:
            if redirects[seen[-1]] in seen:
                return title
            seen.append(redirects[seen[-1]])
        return seen[-1]

    facts, linked, batches = Facts(), LinkFacts(), []
    for title, its_links in articles.items():
        linked.add(article(title, its_links))
        batches.append(linked.take())
    for title, target in redirects.items():
        facts.add_redirect(title, target)
    for rank, table in reversed(list(enumerate(tables))):
        batches.append(type_facts(list(table), list(table.values()), rank))
    batches.append(facts.take())
    folder, whole = tmp_path_factory.mktemp("parts"), tmp_path_factory.mktemp("whole")
    merge_facts(batches, folder, ranges)
    merge_facts(batches[::-1], whole)
    catalog = Catalog.open(folder)
    assert catalog.fingerprint == Catalog.open(whole).fingerprint

    anchors = Counter((text, final(to)) for found in articles.values() for text, to in found)
    known = {*articles, *redirects, *redirects.values(), *(t for table in tables for t in table)}
    known |= {target for found in articles.values() for _, target in found}
    assert len(catalog) == len(set(map(final, known)))
    for title in TITLES:
        entity = catalog.resolve(title)
        if title not in known:
            assert entity is None
            continue
        name = final(title)
        assert entity.title == name
        direct = [table[name] for table in tables if name in table]
        moved = [table[one] for table in tables for one in table if final(one) == name]
        assert entity.types == (direct + moved + [()])[0]
        linked = {catalog.entity(one).title for one in out_links(catalog, entity.id)}
        assert linked == {final(target) for _, target in articles.get(name, [])}
        counts = {text: count for (text, target), count in anchors.items() if target == name}
        assert catalog.all_in_links[entity.id] == sum(counts.values())
        others = {one for one in redirects if final(one) == name}
        assert set(aliases(catalog, entity.id)) == {
            (text, "redirect" if text in others else "anchor", counts.get(text, 0))
            for text in {*counts, *others} - {name}
        }
    for text in ("A", "D", "an ø", "nothing"):
        meant = {final(one) for one in known if one == text}
        meant |= {one for one in map(final, known) if one.startswith(f"{text} (")}
        meant |= {target for shown, target in anchors if shown == text}
        found = [(catalog.entity(one).title, count) for one, count in named(catalog, text)]
        assert dict(found) == {title: anchors[text, title] for title in meant}
        assert found == sorted(found, key=lambda pair: -pair[1])


def test_only_the_commonest_aliases_are_kept_but_all_can_be_looked_up(tmp_path):
    found = [(f"name {count}", "B") for count in range(1, 50) for _ in range(count)]
    catalog = build_catalog(tmp_path, [article("A", found), article("D", [], disambiguation=True)])
    entity = catalog.resolve("B")
    assert [count for _, _, count in aliases(catalog, entity.id)] == [*range(49, 0, -1)][
        :MAX_ALIASES
    ]
    assert named(catalog, "name 1") == [(entity.id, 1)]
    assert catalog._arrays["disambiguation"][catalog.resolve("D").id]
    assert not catalog._arrays["disambiguation"][entity.id]


def test_a_catalog_with_a_file_cut_short_is_refused(tmp_path):
    build_catalog(tmp_path, [article("A", [("b", "B")])])
    (tmp_path / "keys.bin").write_bytes(b"")
    with pytest.raises(InputError, match=r"keys\.bin is missing or cut short"):
        Catalog.open(tmp_path)
