"""A slow teacher labels text, and a fast student learns from that."""
