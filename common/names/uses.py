"""The ways in which a corpus uses a name."""

from enum import IntEnum


class Use(IntEnum):
    PLAIN = 0  # words outside every name
    TITLE = 1  # a title or a redirect
    ANCHOR = 2  # the text of a link
    MENTION = 3
    IN_TITLE = 4  # one word of a title that has several
    IN_MENTION = 5


# Added to a use in a validation article, which pretraining must not learn from.
HELD_OUT = 8
UNTYPED = -1
