"""Threads, caches, request budgets, batch ownership and the connection to Ray."""
