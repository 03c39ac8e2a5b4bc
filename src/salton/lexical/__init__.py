"""Keyword scoring: the similarities, MaxScore and phrases."""
