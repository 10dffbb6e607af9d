"""One reader for each family of files. Each takes a `SentenceFile` and yields sentences."""
