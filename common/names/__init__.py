"""The name table: how often a corpus uses each name, in which ways and with which types."""
