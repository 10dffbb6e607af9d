"""`names:CORPUS` and `names:FILE`: where a text spells known names, and with which types."""
