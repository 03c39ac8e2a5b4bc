"""Puts some documents before all others, whatever they score."""
