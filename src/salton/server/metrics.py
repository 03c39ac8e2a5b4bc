"""Prometheus metrics, added up over the server's processes."""

import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric

from salton.api.index import Index

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, index: Index) -> None:
        self._index = index
        own = self._registry = CollectorRegistry()
        requests = Counter("salton_requests", "Requests.", ["path", "status"], registry=own)
        seconds = Histogram(
            "salton_request_seconds", "Time to answer.", ["path"], buckets=_SECONDS, registry=own
        )
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            self._registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        self._registry.register(self)

    def record(self, path: str, status: int, seconds: float) -> None:
        self._requests(path, status).inc()
        self._seconds(path).observe(seconds)

    def collect(self) -> list[Metric]:
        facts = self._index.info()
        return [
            GaugeMetricFamily(f"salton_{name}", f"The index's {name}.", facts[name])
            for name in ("documents", "segments", "bytes", "corpus_version")
        ]

    def text(self) -> bytes:
        return generate_latest(self._registry)
