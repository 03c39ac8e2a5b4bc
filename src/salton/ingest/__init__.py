"""Writes documents into an index, and keeps it level with files and folders."""
