import importlib
import sys

import pytest
from helpers import index_of

import salton


def uninstall(monkeypatch, package):
    for name in {package, *(name for name in sys.modules if name.startswith(f"{package}."))}:
        monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.parametrize(
    ("extra", "package"),
    [("mcp", "mcp"), ("langchain", "langchain_core"), ("llamaindex", "llama_index")],
)
def test_an_integration_names_its_install_command(monkeypatch, extra, package):
    uninstall(monkeypatch, package)
    monkeypatch.delitem(sys.modules, f"salton.integrations.{extra}", raising=False)
    with pytest.raises(salton.SaltonError, match=rf'pip install "\.\[{extra}\]"'):
        importlib.import_module(f"salton.integrations.{extra}")


def test_to_pandas_names_its_install_command(monkeypatch):
    results = index_of(["fox"]).search("fox")
    uninstall(monkeypatch, "pandas")
    with pytest.raises(salton.SaltonError, match=r'pip install "\.\[pandas\]"'):
        results.to_pandas()
