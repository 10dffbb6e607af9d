"""Keeping text as text in spreadsheets, which run a cell that starts like a formula."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_ERRORS = frozenset({"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#ERROR!", "#NUM!", "#N/A"})


def escape_formula(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def is_error_value(cell: str) -> bool:
    return cell in _ERRORS
