"""The inverted part of a segment: its dictionary, postings, positions and lengths."""
