"""`names:CORPUS` and `names:FILE`: gazetteer features, from matches of known names."""
