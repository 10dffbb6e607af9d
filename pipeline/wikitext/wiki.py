"""One wiki's rules, and the steps that parse a page into an article."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from entitype.pipeline.languages.rules import language_of, load_table
from entitype.pipeline.paragraphs import Paragraphs
from entitype.pipeline.records import Article, Page, Site
from entitype.pipeline.wikitext.blocks import split_blocks
from entitype.pipeline.wikitext.hidden_links import cut_hidden_links
from entitype.pipeline.wikitext.holes import close_holes, has_holes
from entitype.pipeline.wikitext.limits import check_markup, check_size, check_templates
from entitype.pipeline.wikitext.links import LinkMarker
from entitype.pipeline.wikitext.marks import FORMULA, GAP, UNKNOWN, UNKNOWN_START, without_marks
from entitype.pipeline.wikitext.prose import holds_markup, is_prose, rests_on_formulas
from entitype.pipeline.wikitext.quotes import mark_bold
from entitype.pipeline.wikitext.semantic_links import SemanticLinks
from entitype.pipeline.wikitext.spans import to_paragraphs
from entitype.pipeline.wikitext.tables import cut_tables
from entitype.pipeline.wikitext.tags import Tags
from entitype.pipeline.wikitext.templates import TemplateFacts, Templates
from entitype.pipeline.wikitext.tidy import tidy
from entitype.pipeline.wikitext.titles import Titles, fold
from entitype.pipeline.wikitext.variants import choose_variants

BROKEN_PARAGRAPH = "(paragraph with broken markup)"
FORMULA_PARAGRAPH = "(paragraph of formulas)"

_REDIRECT = re.compile(r"\s*+[#＃]([^\s:\[]++)\s*+:?\s*+\[\[([^\[\]|\n]++)")
_SWITCH = r"[^\W\d_a-z]++(?:_[^\W\d_a-z]++){0,4}"


class Wiki:
    """Reads the pages of one wiki. `language` wins over what the dump's header says.

    The pages of `namespaces`, given by number or name, are its articles.
    """

    def __init__(
        self, site: Site, language: str | None = None, namespaces: Iterable[int | str] = (0,)
    ) -> None:
        self.site = site
        self.language = language_of(site, language)
        self.table: Mapping[str, Any] = load_table(self.language)
        self._titles = Titles(site, self.language, self.table, namespaces)
        self.namespaces = self._titles.content
        self._tags = Tags(self.table)
        self._templates = Templates(self.table, self._titles)
        self._semantic = SemanticLinks(site, self.table["interwiki"]["languages"].split())
        self._links = LinkMarker(self._titles, self.table["link_trail"])
        self._back_matter = frozenset(map(fold, self.table["back_matter"]))
        self._doubtful = frozenset(map(fold, self.table["maybe_back_matter"]))
        names = f"(?:{_SWITCH}|(?i:{'|'.join(map(re.escape, self.table['switches']))}))"
        self._switches = {bar: re.compile(bar * 2 + names + bar * 2) for bar in "_＿"}

    def __reduce__(self) -> tuple[type["Wiki"], tuple[Site, str, frozenset[int]]]:
        return Wiki, (self.site, self.language, self.namespaces)

    def normalise(self, title: str) -> str:
        """The title of the page that MediaWiki would open for `title`."""
        return self._titles.normalise(title)

    def namespace(self, page: Page) -> int:
        return self._titles.namespace(page.title) if page.namespace is None else page.namespace

    def redirect(self, page: Page) -> str | None:
        """Return a redirect's target, or None. Old dumps give it only in the page's text."""
        if page.redirect:
            return self.normalise(page.redirect)
        found = _REDIRECT.match(page.text)
        if found and (page.redirect is not None or found[1].lower() in self.table["redirect"]):
            return self.normalise(found[2])
        return None

    def parse(self, page: Page, dropped: Counter[str]) -> Article:
        """Parse a page. Raises PageSkipped if it is beyond the limits.

        Each template without a rule that stood in the prose is counted in `dropped`.
        """
        check_size(page.text)
        facts = TemplateFacts(self.normalise(page.title))
        text = self._tags.cut_opaque(without_marks(page.text).replace("\r", ""))
        check_templates(text)
        text = self._templates.expand(text, facts)
        check_size(text)
        facts.disambiguation |= "_" in text and "__DISAMBIG__" in text
        for bar, switch in self._switches.items():
            text = switch.sub(GAP, text) if bar in text else text
        text = self._semantic.to_links(choose_variants(text, self.table["variants"]))
        text, categories = cut_hidden_links(text, self._titles)
        text = cut_tables(self._tags.strip_html(text))
        check_markup(text)
        return Article(
            title=facts.title,
            paragraphs=self._paragraphs(text, facts.unknown, dropped),
            infoboxes=list(dict.fromkeys(facts.infoboxes)),
            categories=categories,
            description=facts.description,
            disambiguation=facts.disambiguation,
        )

    def _paragraphs(self, text: str, unknown: list[str], dropped: Counter[str]) -> Paragraphs:
        """Clean the paragraphs and keep those that are prose. Each step takes them all at once."""
        texts, sections, items = split_blocks(text, self._back_matter, self._doubtful)
        wikitexts = [close_holes(text) if has_holes(text) else text for text in texts]
        wikitexts = [mark_bold(text) if "'" in text else text for text in wikitexts]
        marked, targets = self._links.mark(wikitexts)
        paragraphs = to_paragraphs(tidy(marked), targets, sections)
        kept = [False] * len(texts)
        for place, (words, wikitext) in enumerate(zip(paragraphs.texts, texts, strict=True)):
            if not is_prose(words, sections[place], items[place]):
                continue
            if holds_markup(words):
                dropped[BROKEN_PARAGRAPH] += 1
            elif FORMULA in wikitext and rests_on_formulas(words, wikitext):
                dropped[FORMULA_PARAGRAPH] += 1
            else:
                if UNKNOWN_START in wikitext:
                    for number in UNKNOWN.findall(wikitext):
                        dropped[unknown[int(number)]] += 1
                kept[place] = True
        return paragraphs.only(kept)
