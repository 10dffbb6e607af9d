"""Plain documents in place of a wiki: text files, JSON Lines and Parquet."""
