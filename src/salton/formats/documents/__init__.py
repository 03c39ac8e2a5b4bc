"""Parses text, markup, code, PDF and DOCX into sections."""
