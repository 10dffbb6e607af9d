"""Tagging with a user's list of names, alone or with priority over a tagger."""
