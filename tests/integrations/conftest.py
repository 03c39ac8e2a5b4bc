import os

os.environ |= {"LANGSMITH_TRACING_V2": "false", "OTEL_SDK_DISABLED": "true"}

import socket

import pytest
from helpers import EXAMPLE

import salton


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def stays_on_loopback(monkeypatch):
    """Attempts are recorded, since a library may swallow the error of a download."""
    attempts, look_up = [], socket.getaddrinfo

    def guarded(host, *rest, **settings):
        if host != "127.0.0.1":
            attempts.append(host)
            raise OSError(f"a test may not reach {host}")
        return look_up(host, *rest, **settings)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert attempts == []


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """With the built-in model, a table, and a manual whose advice on toner is on line 9."""
    folder = tmp_path_factory.mktemp("desk")
    manual = folder / "manual.md"
    manual.write_text(
        "# Manual\n\nRead this.\n\n## Cartridges\n\nOpen the lid.\n\nShake the magenta toner.\n"
    )
    with salton.create(folder / "index", threads=1) as index:
        index.sync(EXAMPLE, manual)
        yield index


@pytest.fixture
def calibrated(index):
    """Finds "apple3 pear3 plum3", and has no good match for "apple3 zebra yak"."""
    index.add({"id": str(n), "text": f"apple{n} pear{n} plum{n} fruit"} for n in range(60))
    queries = {f"q{n}": f"apple{n} pear{n} plum{n}" for n in range(60)}
    queries |= {f"u{n}": f"apple{n} zebra yak" for n in range(60)}
    index.calibrate(queries, {f"q{n}": [str(n)] for n in range(60)})
    return index
