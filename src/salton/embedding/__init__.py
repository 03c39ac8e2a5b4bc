"""Runs embedding models, and turns documents into passage vectors."""
