"""Reads mail, notebooks and JSON, whose text is encoded inside a structure."""

READERS: dict[str, str] = {}
