"""The encoder protocol, and the encoders that a user brings."""
