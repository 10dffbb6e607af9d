"""What a tagger runs: anything that finds entities in split sentences."""
