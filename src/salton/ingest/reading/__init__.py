"""Reads files into tables of documents. It keeps no state, so any machine can do a share."""
