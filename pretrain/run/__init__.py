"""What surrounds the loop: a run's plan, its signals and its checkpoints."""
