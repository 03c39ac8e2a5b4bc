import time

from benchmarks.bench import best_seconds, report, seconds, state


def run(bench):
    def markdown(rows):
        return "".join(f"# {row['title']}\n\n{row['text']}\n\n" for row in rows)

    def folder_of(files, sections):
        folder = bench.folder()
        for number in range(files):
            path = folder / str(number // 50) / f"{number}.md"
            path.parent.mkdir(exist_ok=True)
            path.write_text(
                markdown(bench.rows[number * sections : (number + 1) * sections]), "utf-8"
            )
        return folder

    def growth(work, small, large):
        times = best_seconds({f: lambda f=f: bench.create().sync(f) for f in (small, large)}, 2)
        state(work, f"{times[large]:.2f} s, {times[large] / times[small]:.1f} times as long")

    many, index = folder_of(10_000, 3), bench.create()
    time.sleep(0.1)
    build = seconds(lambda: index.sync(many))
    report(
        "sync of 10,000 unchanged files",
        best_seconds({"salton": index.sync}) | {"their build": build},
    )
    growth("10,000 small files against 1,000", folder_of(1000, 3), many)
    growth(
        "one file of 100,000 sections against 10,000", folder_of(1, 10_000), folder_of(1, 100_000)
    )
