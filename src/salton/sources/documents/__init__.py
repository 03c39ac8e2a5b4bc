"""Text, markup, code, PDF and DOCX files read as sections."""
