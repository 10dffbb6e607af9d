"""Repairs the spaces, brackets and commas around markup that was cut."""

import re
from functools import lru_cache

from entitype.pipeline.columns.characters import Codes
from entitype.pipeline.kernels import kernel
from entitype.pipeline.wikitext.codes import SPACES, Rows, decode, has, replace, rows, signs
from entitype.pipeline.wikitext.marks import BOLD, END, GAP

FILLER = " ,;:，；：、"
_INVISIBLE = (
    "\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)

REPAIRS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rf"([(（])[{FILLER}]++", r"\1"),
        (rf"(?<![{FILLER}])[{FILLER}]++(?=[)）])", ""),
        (rf' ?(?:[(（][{FILLER}/–"-]*+[)）]|\[[{FILLER}]*+\]|“”|« ?»|《》|「」)', ""),
        (r"([,;])(?: ?[,;])++", r"\1"),
        (r"[,;:] ?\.(?= |$)", "."),
        (r" (?=[,.](?: |$)|[，。])", ""),
    )
]
# A repair matches only within a run of punctuation in which a character of `_BEFORE` directly
# precedes one of `_AFTER`, or an opening round bracket precedes one of `_STROKES`.
_BEFORE, _AFTER, _STROKES = FILLER + "(（[“«《「", FILLER.lstrip() + ".。)）]”»》」", ' /–"-'
_BEFORE_SIGNS, _AFTER_SIGNS, _STROKE_SIGNS = signs(_BEFORE), signs(_AFTER), signs(_STROKES)
_PUNCTUATION, _ROUND_BRACKETS = signs(_BEFORE + _AFTER + _STROKES), signs("(（")
_SUSPECTS = signs(_AFTER + "(（" + END)
_UNPRINTED, _SPACES = signs(SPACES.replace(" ", "") + _INVISIBLE + GAP + BOLD), signs(SPACES)
_SPACE, _END, _BOLD, _GAP = f" {END}{BOLD}{GAP}".encode()


def tidy(marked: Codes) -> Codes:
    """Repair marked paragraphs, keeping every link's marks. `marked` is overwritten."""
    codes = marked[: _squeeze(marked)]
    runs = rows(len(codes) // 3, 2)
    count = _find_runs_to_repair(codes, runs)
    if not count:
        return codes
    text, spans = decode(codes), zip(*runs[:count].T.tolist(), strict=True)
    return replace(text, ((start, end, _repair(text[start:end])) for start, end in spans))


@lru_cache(maxsize=256)  # the same few runs come again and again
def _repair(run: str) -> str:
    for pattern, replacement in REPAIRS:
        run = pattern.sub(replacement, run)
    return run


@kernel
def _squeeze(codes: Codes) -> int:
    """Drop invisible characters, empty bold and double spaces in place; return the new length."""
    length = previous = 0
    after_bold = False
    for at in range(len(codes)):
        code = codes[at]
        if has(_UNPRINTED, code):
            if code == _GAP:
                continue
            if code == _BOLD and after_bold:
                length, after_bold = length - 1, False
                previous = codes[length - 1] if length else _END
                continue
            after_bold = code == _BOLD
            if has(_SPACES, code):
                code = _SPACE
            elif not after_bold:
                continue
        else:
            after_bold = False
        codes[length] = code
        length += (code != _SPACE) | (previous != _SPACE)  # a branch here would be hard to predict
        previous = code
    return length


@kernel
def _find_runs_to_repair(codes: Codes, runs: Rows) -> int:
    """Write each run of punctuation that may need repair to `runs`, and count them.

    A span includes the character after the run, since a pattern may look at it.
    """
    count = at = 0
    while at < len(codes):
        while not has(_SUSPECTS, codes[at]):
            at += 1
        if (has(_AFTER_SIGNS, codes[at]) and at > 0 and has(_BEFORE_SIGNS, codes[at - 1])) or (
            has(_ROUND_BRACKETS, codes[at]) and has(_STROKE_SIGNS, codes[at + 1])
        ):
            start = at
            while start and has(_PUNCTUATION, codes[start - 1]):
                start -= 1
            while has(_PUNCTUATION, codes[at]):
                at += 1
            runs[count, 0], runs[count, 1] = start, at + (codes[at] != _END)
            count += 1
        at += 1
    return count
