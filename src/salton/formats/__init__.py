"""Parses files into documents."""
