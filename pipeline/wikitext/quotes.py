"""Runs of apostrophes: italics, which are dropped, and bold, which is marked."""

import re

from entitype.pipeline.wikitext.marks import BOLD, GAP

_RUN = re.compile("(''+)")
_ITALIC, _BOLD, _BOTH = 2, 3, 5


def mark_bold(text: str) -> str:
    """Read one paragraph's quotes as MediaWiki does, so that `''Rain'''s` keeps its apostrophe."""
    if "'''" not in text:
        return text.replace("''", GAP)
    parts = _RUN.split(text)
    texts, runs = parts[0::2], [len(run) for run in parts[1::2]]
    for index, run in enumerate(runs):
        if run == 4 or run > _BOTH:
            runs[index] = _BOLD if run == 4 else _BOTH
            texts[index] += "'" * (run - runs[index])

    both = runs.count(_BOTH)
    bolds = [index for index, run in enumerate(runs) if run == _BOLD]
    if bolds and (runs.count(_ITALIC) + both) % 2 and (len(bolds) + both) % 2:
        index = min(bolds, key=lambda index: _unlikeliness_of_apostrophe(texts[index]))
        texts[index] += "'"
        runs[index] = _ITALIC

    marks = (GAP if run == _ITALIC else BOLD for run in runs)
    return "".join(map(str.__add__, texts, marks)) + texts[-1]


def _unlikeliness_of_apostrophe(before: str) -> int:
    """Rank where an apostrophe is likeliest: after a one-letter word, a longer one, or a space."""
    return 2 if before[-1:] == " " else 0 if before[-2:-1] == " " else 1
