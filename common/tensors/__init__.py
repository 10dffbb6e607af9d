"""torch code that pretraining and fine-tuning share. The rest of `common` imports no torch."""
