"""Turns the text that a person typed into what is searched for."""
