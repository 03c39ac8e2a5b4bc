"""Text into terms, passages and snippets."""
