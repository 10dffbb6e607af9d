"""`entitype tag`: on one process or many, into a file or a folder of shards, and inside Beam."""
