"""A small invented wiki, and short ways to ask what is found in a page of it."""

from collections import Counter
from functools import cache

from entitype.pipeline.mentions import Annotator, MentionSettings
from entitype.pipeline.records import Page, Site
from entitype.pipeline.wikitext import Wiki
from tests.pipeline.catalog.building import build_catalog
from tests.pipeline.labelling import annotate

TYPES = {
    "Ada Berg": "/person/musician",
    "Nils Berg": "/person/author",
    "Tove Lind": "/person",
    "Ivo Kranz": "/person/actor /person/politician",
    "Rolf Ek": "/person /person/athlete /person/author",
    "Siv Aune": "/person /person/architect",
    "Gabriel Soto Vidal": "/person/author",
    "Oslo": "/location/city /location/cemetery /organization/company",
    "Bergen": "/location/city",
    "Athens": "/location/city",
    "Norway": "/location/country",
    "Ohio": "/location/province",
    "Reading, Ohio": "/location/city",
    "Orla": "/location/body_of_water",
    "Orla Park": "/park",
    "Kvalvik": "/location/city",
    "Sundal (town)": "/location/city",
    "Sundal (band)": "/organization",
    "Vega College": "/location /organization/educational_institution",
    "Nordic Rail Union": "/organization",
    "Fjordkraft Inc.": "/organization/company",
    "Rain (film)": "/art/film",
    "Snow (film)": "/art/film",
    "Harbour": "/written_work /art/film",
    "Green League": "/government/political_party",
    "Blue League": "/government/political_party",
    "2004 Summer Games": "/event/sports_event",
    "Siege of Molde": "/event/military_conflict",
    "Sjøhest": "/product/ship",
    "Water": "/chemistry",
    "Measles": "/disease",
    "Anarchism": "/religion/religion",
    "Sami people": "/people/ethnicity",
    "Sami language": "/language",
    "北京": "/location/city",
    "天津": "/location/city",
    "中国": "/location/country",
    "李明": "/person",
}
REDIRECTS = {"Christiania": "Oslo"}
PAGES = {
    "Bergen": "Bergen is near [[Sundal (town)|Sundal]]. Trains run to [[Oslo|Tigerstaden]].",
    "Kvalvik": "Many left for [[Oslo|Tigerstaden]] or [[Athens]]. They drink [[water]].",
    "Ohio": "[[Quill]], [[Mill Creek, Ohio]], [[Dusk (1932 film)]], [[History of Norway]], "
    "[[Vega River]], [[1984]] and [[北京大学]] have no type.",
    "北京": "北京靠近[[天津]]。",
    "Notes": "",
}


@cache
def wiki(language):
    return Wiki(Site(), language)


def parse(text, title="Notes", language="en"):
    return wiki(language).parse(Page(title, 0, None, text), Counter())


class Labeller:
    def __init__(self, folder, types=TYPES):
        articles = [parse(text, title) for title, text in PAGES.items()]
        table = {title: listed.split() for title, listed in types.items()}
        self.catalog = build_catalog(folder, articles, REDIRECTS, table)
        self.annotator = cache(self._annotator)

    def _annotator(self, language="en", **settings):
        return Annotator(self.catalog, wiki(language), MentionSettings(**settings))

    def __call__(self, text, *fields, title="Notes", language="en", only=None, **settings):
        """Each typed mention's text, with the `fields` asked for. `only` names a finder."""
        article = parse(text, title, language)
        found = annotate(self.annotator(language, **settings), article)
        return [
            (words, *(getattr(mention, field) for field in fields)) if fields else words
            for paragraph, mentions in zip(article.paragraphs, found, strict=True)
            for mention in mentions
            if (mention.source == only if only else mention.type)
            for words in [paragraph.text[mention.start : mention.end]]
        ]
