"""Parses Boolean queries and filters, and evaluates filters and facets on fields."""
