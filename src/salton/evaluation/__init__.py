"""Measures how good a search is against labelled queries."""
