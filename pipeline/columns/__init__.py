"""Text of many articles at once, as arrays: what the finders and the rows are computed with."""
