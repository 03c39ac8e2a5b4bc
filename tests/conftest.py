import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import pytest
from hypothesis import HealthCheck, settings

import salton

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SALTON_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def index(tmp_path):
    with salton.create(tmp_path / "index.salton", model=None) as created:
        yield created


@pytest.fixture
def embedded_texts(monkeypatch):
    """Every text that goes through the real model."""
    from salton.embedding.model import Model

    texts, embed = [], Model.embed

    def recording(self, given, role):
        texts.extend(given if role == "document" else [])
        return embed(self, given, role)

    monkeypatch.setattr(Model, "embed", recording)
    return texts
