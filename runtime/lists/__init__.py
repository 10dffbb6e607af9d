"""A user's list of names at work: as a tagger, or before one."""
