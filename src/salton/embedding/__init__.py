"""Embedding models, and documents into passage vectors."""
