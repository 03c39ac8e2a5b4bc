"""The manual's `salton` and `curl` commands run as written, each page's in a folder of its own."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT
from huggingface_hub.constants import HF_HOME
from test_docs import PAGES, tokens_of


def commands_of(page):
    """All but those for a reader's own cluster."""
    blocks = (t.content for t in tokens_of(page) if t.type == "fence" and t.info.strip() == "sh")
    lines = (line for block in blocks for line in block.replace("\\\n", "").splitlines())
    commands = (line.partition("  #")[0] for line in lines if re.match("salton |curl ", line))
    return [command for command in commands if "--ray auto" not in command]


def case_of(page):
    is_slow = page.name != "README.md"
    return pytest.param(page, id=page.name, marks=[pytest.mark.slow] * is_slow)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """With the files that the manual supposes a reader to have."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "cache.md").write_text("# Cache\n\nWe dropped Redis to save money.\n")
    paper = {"doi": "10.1/a", "abstract": "On graph networks.", "notes": "Read", "year": 2021}
    pd.DataFrame([paper]).to_csv(tmp_path / "papers.csv", index=False)
    pd.DataFrame([paper]).to_excel(tmp_path / "papers.xlsx", index=False)
    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@contextmanager
def in_background(command, ready):
    """Gives the match of `ready` in the command's output."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["bash", "-c", f"exec {command}"], **output) as process:
        try:
            found = next(filter(None, (re.search(ready, line) for line in process.stdout)), None)
            assert found, f"{command!r} ended early"
            yield found
        finally:
            process.terminate()
            process.communicate()


@pytest.mark.parametrize("page", [case_of(page) for page in PAGES if commands_of(page)])
def test_commands_run(page, home):
    with ExitStack() as running:
        for command in commands_of(page):
            if command.startswith("salton serve"):
                server = in_background(f"{command} --port 0", r"http://([\d.:]+)")
                address = running.enter_context(server)[1]
            elif "--watch" in command:
                running.enter_context(in_background(command, "watching"))
            else:
                if command.startswith("curl"):
                    command = command.replace("localhost:8000", f"--fail --noproxy '*' {address}")
                done = subprocess.run(
                    ["bash", "-c", command], capture_output=True, text=True, check=False
                )
                assert done.returncode == 0, (command, done.stderr)
                assert "no hits" not in done.stderr, command
