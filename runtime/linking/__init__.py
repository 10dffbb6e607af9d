"""Giving each entity the title of its article."""
