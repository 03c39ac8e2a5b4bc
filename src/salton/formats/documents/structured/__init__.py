"""Reads mail, notebooks and JSON, whose text is encoded inside a structure."""

READERS = {".eml": "mail", ".mbox": "mailbox", ".ipynb": "notebook", ".json": "json_values"}
