"""A tagger's network, and the batches that it reads."""
