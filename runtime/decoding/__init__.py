"""From scores for tags to entities."""
