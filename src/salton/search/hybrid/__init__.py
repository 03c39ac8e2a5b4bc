"""The default ranking of an index with vectors."""
