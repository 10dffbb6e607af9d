"""Where a corpus's text comes from, and its licence where that is known."""

import re

from entitype.pipeline.job.plan import CorpusPlan

_PROJECTS = "wikipedia|wikibooks|wikiquote|wikisource|wikiversity|wikivoyage|wiktionary|wikinews"
_WIKIMEDIA_HOST = re.compile(rf"(?:.+\.)?({_PROJECTS}|wikimedia|mediawiki)\.org").fullmatch


def source_of(plan: CorpusPlan) -> dict[str, str | None]:
    """Return the source's `kind` ("wikimedia", "wiki" or "documents") and `licence`.

    The licence follows from the host that the dump's header names.
    """
    if plan.documents:
        return {"kind": "documents", "licence": None}
    licences = {_licence(dump.header.site.host) for dump in plan.dumps if dump.header.site}
    if len(licences) == 1 and (licence := licences.pop()):
        return {"kind": "wikimedia", "licence": licence}
    return {"kind": "wiki", "licence": None}


def _licence(host: str | None) -> str | None:
    if project := _WIKIMEDIA_HOST(host or ""):
        return "CC BY 4.0" if project[1] == "wikinews" else "CC BY-SA 4.0"
    return None
