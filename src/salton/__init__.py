"""Salton: a fast, honest search engine."""

__version__ = "0.1.0"
