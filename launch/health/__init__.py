"""A short check of the devices that pretraining will get from Slurm, and of their collectives."""
