"""The finders, as a mention's `source` names them."""

from enum import IntEnum

_KINDS = "date", "number", "nominal", "pronoun"


class MentionSource(IntEnum):
    SUBJECT = 0
    LINK = 1
    LISTED = 2
    ALIAS = 3
    SURNAME = 4
    ACRONYM = 5
    ANCHOR = 6
    FIRST_NAME = 7
    DATE = 8
    NATIONALITY = 9
    NEIGHBOUR = 10
    TITLE = 11
    GUESS = 12
    UNTYPED = 13
    NUMBER = 14
    NOMINAL = 15
    PRONOUN = 16

    @property
    def kind(self) -> str:
        """The `kind` of the mentions that this finder labels."""
        return self.name.lower() if self.name.lower() in _KINDS else "name"
