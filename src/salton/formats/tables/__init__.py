"""Parses CSV, JSON, Parquet and workbooks into rows."""
