"""Parses CSV, JSON, Parquet and XLSX into rows."""
