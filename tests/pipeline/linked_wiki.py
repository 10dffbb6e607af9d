"""A wiki of namesakes. tests/samples/link-table-v1 is its link table."""

import json

from entitype.pipeline.settings import CorpusSettings
from tests.pipeline.wikis import build, dump, page

ARTICLES = {
    "Ada Berg": "'''Ada Berg''' is a singer from [[Oslo]], who sang with [[Mira (singer)|Mira]].",
    "Oslo": "'''Oslo''' is a city in [[Norge|Norway]]. It has a ship, [[Oslo (ship)|Oslo]].",
    "Orla (river)": "The '''Orla''' is a river past [[Mira, Norway|Mira]] and [[Viksund]].",
    "Orla (band)": "'''Orla''' is a band with [[Nils Lund]], who writes [[C++]] and [[C]].",
    "Viksund": "'''Viksund''' is a town on the [[Orla (river)|Orla]], near [[Mira, Norway|Mira]]. "
    "It lies in [[Norge]], by [[Berg (hill)|Berg]], and the [[Orla (river)|ORLA]] floods it.",
    "Nils Lund": "'''Nils Lund''' is a drummer in [[Orla (band)|Orla]]. He met [[A. Bérg|Ada]].",
    "Berg (hill)": "'''Berg''' is a hill by the [[Orla (river)|Orla]] and [[Mira, Norway|Mira]].",
    "Orla": "'''Orla''' may be [[Orla (river)]] or [[Orla (band)]]. {{disambiguation}}",
    "Travel": "See [[Oslo]], [[Oslo]], [[Orla]], [[Loop]], [[北京]] and [[Orla (river)|Orla]].",
}
REDIRECTS = {"A. Bérg": "Ada Berg", "Norge": "Norway", "Loop": "Loop"}
TYPES = {
    "Ada Berg": "/person/musician",
    "Mira (singer)": "/person",
    "Mira, Norway": "/location/city",
    "Oslo": "/location/city",
    "Oslo (ship)": "/product/ship",
    "Orla (river)": "/location/body_of_water",
    "Orla (band)": "/organization",
    "Berg (hill)": "/geography/mountain",
}
IDS = {"Ada Berg": 900_000_001, "Oslo": 585, "Norge": 7}


def build_linked_wiki(folder, **changes):
    pages = [page(title, text) for title, text in ARTICLES.items()]
    pages += [page(title, f"#REDIRECT [[{to}]]", redirect=to) for title, to in REDIRECTS.items()]
    base = b"<base>https://wiki.example/wiki/Main_Page</base><dbname>"
    (folder / "wiki.xml").write_bytes(dump(pages).replace(b"<dbname>", base))
    (folder / "types.tsv").write_text("".join(f"{name}\t{TYPES[name]}\n" for name in TYPES))
    items = (
        json.dumps({"id": f"Q{number}", "claims": {}, "sitelinks": {"enwiki": {"title": title}}})
        for title, number in IDS.items()
    )
    (folder / "items.json").write_text("[\n" + ",\n".join(items) + "\n]\n")
    settings = CorpusSettings(
        dumps=[f"{folder}/wiki.xml"],
        types=[f"{folder}/types.tsv"],
        wikidata=f"{folder}/items.json",
        tokenizer="train",
        vocabulary_size=200,
        dump_types=False,
        workers=1,
    )
    build(settings, folder / "corpus", **changes)
    return folder / "corpus"
