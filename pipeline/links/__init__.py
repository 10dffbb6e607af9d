"""The link table's arrays, from the catalog and the facts."""
