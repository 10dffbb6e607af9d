"""A word's place in a span, as in BIOES tags: O, B, I, E and S. PLACES is their number."""

OUTSIDE, FIRST, INSIDE, LAST, ALONE, PLACES = range(6)
