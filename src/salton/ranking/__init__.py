"""From a request and a snapshot to ranked documents."""
