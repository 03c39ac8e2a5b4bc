"""The values that callers see, such as requests and results. They are quick to import."""
