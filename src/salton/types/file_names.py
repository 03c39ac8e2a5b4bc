"""The files that every index's folder has, for modules that load no numeric library."""

MANIFEST = "salton.json"
LOCK = "writer.lock"
