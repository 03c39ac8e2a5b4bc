"""salton eval, calibrate, tune and labels"""

import click

evaluate, calibrate, tune, labels = map(click.Command, ("eval", "calibrate", "tune", "labels"))
