"""The one reader of records: CSV, JSON, JSON Lines, Parquet and folders of them."""
