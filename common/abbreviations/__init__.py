"""Telling the full stop of an abbreviation from the end of a sentence."""
