"""Running a tagger, and serving it. No torch: this is all that `pip install ./runtime` adds."""
