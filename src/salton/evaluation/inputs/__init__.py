"""Reads queries, qrels and runs from files and from Python objects."""
