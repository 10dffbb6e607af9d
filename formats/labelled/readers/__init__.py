"""One reader for each family of files. Each takes a Source and yields sentences."""
