"""Plain documents in place of a wiki: text files, and tables of texts."""
