"""Keeping an index level with files and folders."""
