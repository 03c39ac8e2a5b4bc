"""Turns text into terms, passages and snippets."""
