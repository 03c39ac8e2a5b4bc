"""Builds the text that answers a question, and the text around a hit."""
