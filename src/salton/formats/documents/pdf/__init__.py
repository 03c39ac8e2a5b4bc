"""Reads PDF."""

READERS = {".pdf": "reader"}
