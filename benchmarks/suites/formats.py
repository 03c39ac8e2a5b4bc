"""Syncing each format by keywords, against MarkItDown's conversion alone."""

from benchmarks.bench import Timed, best_seconds, seconds
from benchmarks.file_writers import WRITERS, runs_of

FILES, ENTRIES = 20, 200
# MarkItDown cannot read these, or hands them back as they are.
UNCONVERTED = ("odt", "ods", "rtf", "mbox", "json", "md")


def run(bench):
    from markitdown import MarkItDown

    converter = MarkItDown()
    rows = [
        row | {name: " ".join(filter(str.isprintable, row[name].split()))[:3000] for name in row}
        for row in bench.rows[:: max(1, len(bench.rows) // 20_000)]
    ]

    def folder_of(suffix, files, entries):
        folder = bench.folder()
        for number, some in enumerate(runs_of(rows[: files * entries], entries)):
            WRITERS[suffix](folder / f"{number}.{suffix}", some)
        return folder

    def sync(folder):
        with bench.create() as index:
            reports = []
            time = seconds(lambda: reports.append(index.sync(folder)))
            assert reports[0].documents and not reports[0].skipped, reports
        return Timed(time)

    def convert(folder):
        assert all(converter.convert(path).markdown for path in folder.iterdir())

    for suffix in WRITERS:
        many = folder_of(suffix, FILES, ENTRIES)
        small, large = folder_of(suffix, 1, 2000), folder_of(suffix, 1, 20_000)
        works = {"salton": lambda f=many: sync(f)}
        works |= {} if suffix in UNCONVERTED else {"peer": lambda f=many: convert(f)}
        times = best_seconds(works, 3)
        sizes = best_seconds({f: lambda f=f: sync(f) for f in (small, large)}, 2)
        own, peer = times["salton"], times.get("peer")
        against = f"MarkItDown | {peer:.2f} s | {peer / own:.1f}x" if peer else "| |"
        growth = f"ten times the input takes {sizes[large] / sizes[small]:.1f} times as long"
        print(f"| sync of {suffix}; {growth} | {own:.2f} s | {against} |", flush=True)
