"""A word's place in a name."""

OUTSIDE, FIRST, INSIDE, LAST, ALONE, PLACES = range(6)
