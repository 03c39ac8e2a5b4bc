"""Segments, snapshots, commits and merges."""
