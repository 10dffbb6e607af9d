"""The smallest pieces that any corpus cuts text into, and how most corpora join them."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from entitype.common.abbreviations.stops import UNIVERSAL
from entitype.common.words import ends_abbreviation

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
ATOM = regex.compile(
    r"(?:https?://|www\.)[!#-;=?-~]{0,2000}[A-Za-z0-9/]"
    r"|[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}+@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++"
    r"|[A-Za-z]{1,6}(?=[nN]['’][tT]\b)"
    rf"|{_LETTER}++(?:[\u200c\u200d]{_LETTER}++)*+|\p{{RI}}{{2}}|[^\s\x1c-\x1f](?:[\p{{M}}\p{{EMod}}]|\u200d\p{{ExtPict}})*+",
    regex.V1,
)
_UNSPACED_ATOM = regex.compile(rf"[{_UNSPACED}]")

_TRAILING_MARKS = ',.:;!?)"'
_LONGEST_REMEMBERED = 32
_CLITICS = frozenset({"re", "ve", "ll"})
# Over one character for each atom: see `kind`. `re` scans it faster than `regex` does.
_USUALLY_ONE_WORD = re.compile(
    r"""
      0(?:[.,:/]0)+            # 1,000.5
    | (?:[cnstxX]\.){2,}+      # U.S.
    | [AX]\.                   # Mr. and initials
    | n't
    | (?<=[0AcnstwxX.])'[cs]
    | [cnstwxX]'[wA]           # O'Brien
    | [@\#][AcnstwxX]
    | ([-.!?*=_])\1+
    """,
    re.X,
)


def find_atoms(line: str) -> tuple[list[str], NDArray[np.intp], NDArray[np.intp]]:
    """The matches of ATOM, their starts and ends. Plain words, most of them, need no pattern."""
    atoms = []
    for chunk in line.split():
        if chunk.isalpha() and chunk.isascii():
            atoms.append(chunk)
        else:
            atoms += _atoms_of(chunk) if len(chunk) < _LONGEST_REMEMBERED else ATOM.findall(chunk)
    # Atoms cover all but the white space.
    characters = np.frombuffer(line.encode("utf-32-le", "surrogatepass"), "<U1")
    places = np.flatnonzero(~np.strings.isspace(characters))
    sizes = np.fromiter(map(len, atoms), np.intp, len(atoms))
    starts = places[sizes.cumsum() - sizes]
    return atoms, starts, starts + sizes


@lru_cache(maxsize=1 << 14)
def _atoms_of(chunk: str) -> Sequence[str]:
    if (word := chunk.rstrip(_TRAILING_MARKS)).isalpha() and word.isascii():
        return word, *chunk[len(word) :]
    return tuple(ATOM.findall(chunk))


@lru_cache(maxsize=1 << 16)
def kind(atom: str) -> str:
    """An atom's class as one character. Punctuation stands for itself, and a number is 0.

    A word is w, an abbreviation A, an initial X, another letter x, and a character of a script
    without spaces H. The end of an English contraction is c, n, s or t.
    """
    lower = atom.lower()
    if not atom.isascii() and _UNSPACED_ATOM.match(atom):
        return "H"
    if not atom[0].isalnum():
        return "'" if atom == "’" else atom[0]
    if atom.isdecimal():
        return "0"
    if len(atom) == 1 and atom not in UNIVERSAL:
        if atom.isupper() and atom not in "INST":
            return "X"
        return lower if lower in "nst" else "c" if lower in "dm" else "x"
    if lower in _CLITICS:
        return "c"
    if atom.isascii() and atom.isalnum():
        return "A" if atom in UNIVERSAL else "w"
    return "A" if len(atom) < 7 and ends_abbreviation(f"{atom}.", len(atom) + 1) else "w"


def usual_joins(atoms: Sequence[str], unspaced: Container[int] | None = None) -> list[bool]:
    """For each gap between atoms, whether most corpora keep it inside a word.

    Where the `unspaced` gaps are known, no word reaches across any other.
    """
    kinds, joins, at = "".join(map(kind, atoms)), [False] * (len(atoms) - 1), 0
    while match := _USUALLY_ONE_WORD.search(kinds, at):
        start, end = match.span()
        if unspaced is not None:
            end = next((gap + 1 for gap in range(start, end - 1) if gap not in unspaced), end)
            match = _USUALLY_ONE_WORD.match(kinds, start, end)
        at = match.end() if match else start + 1
        joins[start : at - 1] = [True] * (at - 1 - start)
    return joins


def ends_prefix(atoms: Sequence[str], gap: int) -> bool:
    """Whether the gap follows # or @, or lies between an elided word and a capital: `d'|Oslo`."""
    if kind(atoms[gap]) != "'":
        return atoms[gap] in ("#", "@") and atoms[gap + 1][0].isalpha()
    # Other capitals before an apostrophe belong to the name, as in O'Brien and D'Angelo.
    is_elided = gap > 0 and (atoms[gap - 1].islower() or atoms[gap - 1] == "L")
    return is_elided and atoms[gap + 1][0].isupper()
