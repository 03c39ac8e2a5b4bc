"""Set up a locked environment in .venv, then run something in it. Needs only Python and pip.

python dev.py demo [QUERY]    search the example collection
python dev.py test [ARGS]     run the quick tests; ARGS go to pytest
python dev.py lint            ruff, mypy and import-linter
python dev.py lock            write requirements.lock from pyproject.toml
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LOCK = "requirements.lock"
DEMO_QUERY = "my laptop keeps losing its connection"


def run(program: str, *arguments: str) -> None:
    status = subprocess.run([PROGRAMS / program, *arguments], cwd=ROOT, check=False).returncode
    if status:
        sys.exit(status)


def install(*arguments: str) -> None:
    run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments)


def set_up(is_for_search: bool) -> None:
    """A search needs Salton's own dependencies. Any other task needs all that are locked."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Salton needs Python 3.11 or later")
    recipe = b"".join((ROOT / name).read_bytes() for name in (LOCK, "pyproject.toml"))
    wanted = hashlib.sha256(recipe + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / ("installed-for-search" if is_for_search else "installed")
    if not stamp.exists() or stamp.read_text() != wanted:
        print("Installing into .venv, which takes a minute or two", file=sys.stderr)
        venv.create(ENVIRONMENT, with_pip=True)
        install("--constraint" if is_for_search else "--requirement", LOCK, "--editable", ".")
        stamp.write_text(wanted)


def main(task: str = "", *arguments: str) -> None:
    if task not in ("demo", "test", "lint", "lock"):
        sys.exit(__doc__)
    set_up(is_for_search=task == "demo")
    if task == "demo":
        run("salton", "search", "examples/help-desk.csv", "-k", "3", *(arguments or [DEMO_QUERY]))
    elif task == "test":
        run("python", "-m", "pytest", "--numprocesses", "auto", "--maxprocesses", "4", *arguments)
    elif task == "lint":
        run("ruff", "check", ".")
        run("ruff", "format", "--check", ".")
        run("mypy")
        run("lint-imports")
    else:
        install("uv")
        extras = ["--extra", "test", "--extra", "lint"]
        style = ["--universal", "--python-version", "3.11", "--no-header", "--no-annotate", "-q"]
        run("uv", "pip", "compile", "pyproject.toml", *extras, *style, "--output-file", LOCK)


if __name__ == "__main__":
    main(*sys.argv[1:])
