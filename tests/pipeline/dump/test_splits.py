import bz2
import gzip
import random
import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entitype.common.errors import InputError
from entitype.pipeline.dump import bzip2
from entitype.pipeline.dump.errors import TruncatedError
from entitype.pipeline.dump.header import read_header
from entitype.pipeline.dump.lines import read_item_lines
from entitype.pipeline.dump.pages import read_pages
from entitype.pipeline.dump.sources import find_files, open_source
from entitype.pipeline.dump.splits import SplitReader, cut
from tests.pipeline.wikis import FOOTER, dump, page


def noise(seed, length):
    return random.Random(seed).randbytes(length // 2).hex()


# Pages of every size, one of which spans several bz2 blocks.
TEXTS = {f"P{n} <é>": noise(n, 350_000 if n == 20 else n * 200) for n in range(1, 60)}
XML = dump(page(title, text) for title, text in TEXTS.items())


def in_members(pack, content, size):
    return b"".join(pack(content[at : at + size]) for at in range(0, len(content), size))


FORMS = {
    "plain": lambda: XML,
    "one bz2 stream": lambda: bz2.compress(XML, 1),
    "bz2 streams": lambda: in_members(bz2.compress, XML, 30_011),
    "bz2 with empty streams": lambda: bz2.compress(b"").join(
        [b"", bz2.compress(XML[:9000]), bz2.compress(XML[9000:], 1), b""]
    ),
    "gzip": lambda: gzip.compress(XML),
    "gzip members": lambda: in_members(gzip.compress, XML, 30_011),
    "utf-16": lambda: XML.decode().encode("utf-16"),
    "utf-16 without a mark, in bz2": lambda: bz2.compress(XML.decode().encode("utf-16-be"), 1),
    "utf-8 with a mark and CR LF": lambda: b"\xef\xbb\xbf" + XML.replace(b"\n", b"\r\n"),
    "latin-1": lambda: b'<?xml version="1.0" encoding="ISO-8859-1"?>' + XML.decode().encode("l1"),
    "prefixed tags": lambda: re.sub(rb"<(/?)(?=\w)", rb"<\1ns0:", XML),
}


def pages_in(path, content, split_bytes=None):
    path.write_bytes(content)
    source = open_source(str(path))
    header = read_header(source)
    for split in cut(source, split_bytes):
        yield from read_pages(split, header)


@pytest.mark.parametrize("split_bytes", [None, 9_001, 70_000])
@pytest.mark.parametrize("form", FORMS)
def test_each_page_is_read_once_however_the_file_is_cut(tmp_path, form, split_bytes):
    found = pages_in(tmp_path / "dump", FORMS[form](), split_bytes)
    assert [(one.title, one.text) for one in found] == list(TEXTS.items())


def test_one_bz2_stream_is_shared_among_its_splits(tmp_path):
    (tmp_path / "dump").write_bytes(bz2.compress(XML, 1))
    source = open_source(str(tmp_path / "dump"))
    sizes = [len(list(read_pages(split, read_header(source)))) for split in cut(source, 40_000)]
    assert sum(size > 0 for size in sizes) >= 4


@given(st.lists(st.sampled_from([b"<p>", b"<", b"p>", b"x" * 70]), min_size=1), st.integers(1, 90))
def test_splits_tile_a_file_at_its_markers(tmp_path_factory, parts, split_bytes):
    path = tmp_path_factory.getbasetemp() / "records"
    path.write_bytes(content := b"".join(parts))
    splits = cut(open_source(str(path)), split_bytes)
    found = [b"".join(SplitReader(split, re.compile(b"<p>"))) for split in splits]
    assert b"".join(found) == b"".join(content.partition(b"<p>")[1:])
    assert all(records.startswith(b"<p>") for records in found if records)


MARKERS = {f"{0x314159265359:048b}": True, f"{0x177245385090:048b}": False}


@given(st.lists(st.sampled_from([*MARKERS, "0", "1", "101", "0" * 7])), st.integers(0, 9))
def test_markers_are_found_at_any_bit(parts, start):
    bits = "".join(parts)
    bits += "0" * (8 + -len(bits) % 8)
    places = range(8 * start, len(bits) - 48)
    expected = [(at, MARKERS[bits[at : at + 48]]) for at in places if bits[at : at + 48] in MARKERS]
    assert bzip2._find_markers(int(bits, 2).to_bytes(len(bits) // 8), start) == expected


@pytest.mark.parametrize("split_bytes", [10**9, 20, 5000])
def test_a_block_marker_inside_a_block_is_not_taken_for_one(tmp_path, split_bytes):
    # A block's header maps the bytes that it uses, and these bytes' map spells the marker.
    used = [0x40 + bit for bit, on in enumerate(f"{0x314159265359:048b}") if on == "1"]
    rng = random.Random(0)
    content = b"".join(bytes(rng.sample(used, len(used))) for _ in range(1500))
    packed = in_members(bz2.compress, content, 9000)
    assert sum(is_block for _, is_block in bzip2._find_markers(packed, 0)) == 2 * packed.count(
        b"BZh9"
    )
    (tmp_path / "file").write_bytes(packed)
    found = b""
    for split in cut(open_source(str(tmp_path / "file")), split_bytes):
        for position, block in split.source.chunks(split.start):
            if position >= split.end:
                break
            found += block
    assert found == content


@pytest.mark.parametrize("split_bytes", [None, 20_000])
@pytest.mark.parametrize("form", ["plain", "one bz2 stream", "bz2 streams", "gzip", "utf-16"])
@pytest.mark.parametrize("missing", [4, 20_001])
def test_a_file_cut_short_gives_its_whole_pages_and_then_an_error(
    tmp_path, form, missing, split_bytes
):
    found = []
    with pytest.raises(TruncatedError, match="cut short"):
        found.extend(pages_in(tmp_path / "dump", FORMS[form]()[:-missing], split_bytes))
    assert len(found) > 40
    assert [(one.title, one.text) for one in found] == list(TEXTS.items())[: len(found)]


def test_a_multistream_file_that_lacks_only_its_last_stream_is_cut_short(tmp_path):
    with pytest.raises(TruncatedError):
        list(pages_in(tmp_path / "dump", bz2.compress(XML.removesuffix(FOOTER.encode()))))


@pytest.mark.parametrize("split_bytes", [None, 9_001])
@pytest.mark.parametrize("place", ["data", "marker"])
def test_a_damaged_stream_is_never_passed_over(tmp_path, place, split_bytes):
    packed = bytearray(FORMS["bz2 streams"]())
    stream = packed.index(b"BZh91AY&SY", 100_000)
    packed[stream + (5 if place == "marker" else 900)] ^= 0x10
    with pytest.raises(InputError, match="damaged near byte"):
        list(pages_in(tmp_path / "dump", packed, split_bytes))


def test_dumps_joined_by_cat_give_every_page(tmp_path):
    joined = b"".join(bz2.compress(dump([page(title, "Text.")])) for title in "ABC")
    assert [one.title for one in pages_in(tmp_path / "dump", joined, 100)] == ["A", "B", "C"]


def test_ten_times_the_pages_take_the_same_memory(tmp_path):
    def peak(count):
        (tmp_path / "dump").write_bytes(dump(page(f"P{n}", "word " * 400) for n in range(count)))
        source = open_source(str(tmp_path / "dump"))
        (split,), header = cut(source, 10**9), read_header(source)
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_pages(split, header)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3000) < 1.3 * peak(300)


def test_parts_come_in_the_order_of_their_numbers_and_once_each(tmp_path):
    for number in (10, 2, 1):
        (tmp_path / f"part{number}.xml").touch()
    found = find_files([str(tmp_path / "part*.xml"), str(tmp_path / "part2.xml")])
    assert found == [str(tmp_path / f"part{number}.xml") for number in (1, 2, 10)]


ITEMS = [b'{"id":"Q%d","x":"%s"}' % (n, noise(n, 3000).encode()) for n in range(100)]
ARRAY = b"[\n" + b",\n".join(ITEMS) + b"\n]\n"


def lines_in(path, content, split_bytes):
    path.write_bytes(content)
    splits = cut(open_source(str(path)), split_bytes)
    return [line.rstrip(b",") for split in splits for line in read_item_lines(split)]


@pytest.mark.parametrize("split_bytes", [None, 1000, len(ARRAY) - 1])
@pytest.mark.parametrize(
    "content",
    [ARRAY, bz2.compress(ARRAY, 1), in_members(gzip.compress, ARRAY, 9999), b"\n".join(ITEMS)],
    ids=["plain", "bz2", "gzip", "lines"],
)
def test_each_wikidata_item_is_read_once(tmp_path, content, split_bytes):
    assert lines_in(tmp_path / "items", content, split_bytes) == ITEMS


@pytest.mark.parametrize("split_bytes", [None, 1000])
@pytest.mark.parametrize("missing", [2, 500])
def test_a_wikidata_dump_cut_short_is_refused(tmp_path, missing, split_bytes):
    with pytest.raises(TruncatedError):
        lines_in(tmp_path / "items", ARRAY[:-missing], split_bytes)
