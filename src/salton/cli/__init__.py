"""The command line. It builds a request and shows a result; numeric libraries load only to run."""

import atexit
import gc
import os
import sys

import click

from salton import __version__
from salton.cli import (
    agents,
    caching,
    context,
    data,
    evaluating,
    indexing,
    maintenance,
    searching,
    serving,
)
from salton.cli.terminal import say
from salton.errors import SaltonError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="salton")
def salton() -> None:
    """Search your documents by keywords, by meaning, or both.

    \b
      salton search papers.csv "GANs for covid-19"
      salton search ~/notes "why did we drop redis"
    """


salton.add_command(searching.search)
salton.add_command(searching.suggest)
salton.add_command(context.context)
salton.add_command(context.around)
salton.add_command(searching.similar)
salton.add_command(searching.pairs)
salton.add_command(indexing.index)
salton.add_command(indexing.reembed)
salton.add_command(evaluating.evaluate)
salton.add_command(evaluating.calibrate)
salton.add_command(evaluating.tune)
salton.add_command(evaluating.labels)
salton.add_command(serving.serve)
salton.add_command(agents.mcp)
salton.add_command(data.export)
salton.add_command(data.update)
salton.add_command(maintenance.delete)
salton.add_command(maintenance.info)
salton.add_command(maintenance.verify)
salton.add_command(maintenance.compact)
salton.add_command(maintenance.approximate)
salton.add_command(maintenance.searchable)
salton.add_command(maintenance.synonyms)
salton.add_command(maintenance.unlearn)
salton.add_command(caching.cache)


def main() -> None:
    # A title in any script must print, whatever the terminal's encoding.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    # Collecting among the libraries' objects, as they load and at exit, is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(salton.main(prog_name="salton", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        message, status = f"{error.format_message()} See --help.", error.exit_code
    except (SaltonError, OSError) as error:
        message, status = str(error), 1
    except click.Abort:
        message, status = "interrupted; nothing was committed, and the same command resumes", 130
    say(f"error: {message}")
    sys.exit(status)
