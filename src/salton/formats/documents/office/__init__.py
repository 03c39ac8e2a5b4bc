"""Reads the files of word processors, slides and books."""

READERS = {".docx": "docx", ".docm": "docx"}
