"""How good a search is, measured against labelled queries."""
