import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import salton

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "data"
FROZEN = ROOT / "tests" / "frozen"
EXAMPLE = ROOT / "examples" / "help-desk.csv"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")


def index_of(texts, **settings):
    """A temporary index of a list, with ids "0", "1", …, or of a dict by id."""
    index = salton.create(None, **{"model": None} | settings)
    pairs = texts.items() if isinstance(texts, dict) else enumerate(texts)
    index.add({"id": str(id), "text": text} for id, text in pairs)
    return index


def scores_of(results):
    return {hit.id: hit.score for hit in results}


def own(values):
    return salton.Vectors(values, model="own")


def cli(*arguments, status=0, **settings):
    command = [sys.executable, "-m", "salton", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **settings)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def cli_json(*arguments, **settings):
    return json.loads(cli(*arguments, "--json", **settings).stdout)


def python(code, *arguments, **settings):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **settings)


TOKEN = "a-token-for-the-tests"


@contextmanager
def served(path, *flags, workers=1):
    """A real `salton serve` on a free port. Yields its process, with its `url`."""
    command = [sys.executable, "-m", "salton", "serve", path, "--port", 0, "--workers", workers]
    process = subprocess.Popen([*map(str, [*command, *flags])], stderr=subprocess.PIPE, text=True)
    lines = []
    reader = threading.Thread(target=lambda: lines.extend(process.stderr))
    try:
        for line in process.stderr:
            lines.append(line)
            if url := re.search(r"documents at (http\S+);", line):
                break
        else:
            pytest.fail("".join(lines))
        process.url = url[1]
        reader.start()
        yield process
    finally:
        process.terminate()
        process.wait(60)
    reader.join()
    assert "Traceback" not in "".join(lines), "".join(lines)
