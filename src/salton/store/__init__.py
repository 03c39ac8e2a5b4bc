"""Checksummed files, the writer's lock, and every change to the disk."""
