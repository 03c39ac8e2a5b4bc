"""Vector scoring: exact scans, graph search and all pairs."""
