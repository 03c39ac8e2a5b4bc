"""Salton for agents and for other frameworks. Each module needs its own extra."""
