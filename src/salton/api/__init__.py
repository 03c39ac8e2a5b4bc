"""`Index`, the HTTP client, the protocol that both meet, and `create` and `open`."""
