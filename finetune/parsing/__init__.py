"""The parsers that a tagger can be trained with."""
