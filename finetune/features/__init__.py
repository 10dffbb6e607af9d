"""Features, each of which turns a batch of sentences into one vector for each word."""
