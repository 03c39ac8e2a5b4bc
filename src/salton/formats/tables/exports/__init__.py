"""Writes documents as JSON Lines, CSV or Parquet, and reads those files back whole."""
