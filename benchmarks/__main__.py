"""python -m benchmarks CORPUS [SUITE]... [--size small|large|huge] [--threads N]"""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_info

OF_VECTORS = ("dense", "approximate", "hybrid", "filters", "pairs", "vector_space")
SUITES = (
    *("build", "keywords", "commits", "similarity", "boolean", *OF_VECTORS),
    *("models", "edits", "shop", "data", "sync", "formats", "memory"),
    *("command", "server", "keystrokes", "interfaces", "cluster"),
)


def main():
    parser = argparse.ArgumentParser(description="Time Salton beside its peers, in one run.")
    parser.add_argument("corpus", type=Path, help="a folder with corpus.jsonl and the query files")
    parser.add_argument("suites", nargs="*", help=f"default: {', '.join(SUITES)}")
    parser.add_argument("--size", choices=("small", "large", "huge"), default="large")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    # Before any library loads: no telemetry, the same threads, and BLAS's own choice of kernel.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    os.environ["ANONYMIZED_TELEMETRY"] = "False"  # Chroma's
    os.environ["LANCE_LOG"] = os.environ["LANCEDB_LOG"] = "error"
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(arguments.threads)
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    # faiss's older OpenBLAS takes a newer processor for a slow one, so it gets NumPy's choice.
    import_module("numpy")
    for library in threadpool_info():
        if library["internal_api"] == "openblas":
            os.environ["OPENBLAS_CORETYPE"] = library["architecture"]
    from benchmarks.bench import Bench

    print("| work | Salton | compared with | its figure | ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.corpus, Path(scratch), arguments.threads, arguments.size)
        for suite in arguments.suites or SUITES:
            package = "suites.vectors" if suite in OF_VECTORS else "suites"
            import_module(f"benchmarks.{package}.{suite}").run(bench)


main()
