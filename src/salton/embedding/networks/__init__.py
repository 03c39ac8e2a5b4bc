"""The encoders that run a model's files: a name on the hub, or a folder."""
