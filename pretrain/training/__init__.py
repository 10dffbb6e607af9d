"""A run from its start to its encoder: the DeepSpeed loop, on one rank or many."""
