"""Building and searching on Ray, which does the scheduling, retries and replicas."""
