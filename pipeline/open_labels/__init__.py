"""Open labels, which say in a language's own words what an entity is: `film actor`."""
