"""The link table: the titles that each name may stand for."""
