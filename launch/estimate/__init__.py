"""What a recipe will cost, in disk and time, before it runs."""
