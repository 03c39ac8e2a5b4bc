"""What is learned from labelled queries: a calibration, and a mode's tuned settings."""
