"""`entitype compare`: training many taggers from one file, and comparing them."""
