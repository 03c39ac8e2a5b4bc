"""What `evaluate` gives back."""

import copy
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from salton.evaluation import presenting
from salton.evaluation.about import About, disclosure
from salton.evaluation.gate import Check
from salton.evaluation.inputs.runs import Run, qrels_lines, run_lines
from salton.evaluation.presenting import ReportTable, facts, p_value, shortened, span, write_lines
from salton.evaluation.recommendation import Recommendation
from salton.evaluation.running import Details
from salton.evaluation.scoring import Comparison, Figures, Missed, Tagged, Worst
from salton.formats.tables.names import unused_name

_WORST_IN_TEXT = 5
_MISSED_IN_TEXT = 20


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`systems["bm25"]["ndcg@10"]` is a mean over the queries."""

    recommendation: Recommendation
    systems: Figures
    metrics: list[str]  # the main one first
    intervals: dict[str, dict[str, list[float]]]
    comparisons: list[Comparison]  # of each system with the recommended one, or with `against`
    tags: dict[str, Tagged]
    checks: list[Check]
    about: About
    details: dict[str, Details]
    notes: list[str]
    worst: list[Worst]  # for the recommended system, as `missed` is
    missed: list[Missed]
    per_query: dict[str, dict[str, dict[str, float]]]  # by system, metric and query
    runs: dict[str, Run] = field(compare=False)
    qrels: dict[str, dict[str, int]] = field(compare=False)

    @property
    def passed(self) -> bool | None:
        """Whether `fail_under` and `baseline` hold. None if neither was given."""
        return all(check["passed"] for check in self.checks) if self.checks else None

    def to_dict(self) -> dict[str, Any]:
        """Returns the object that `salton eval --json` prints, and that `baseline` takes."""
        members = {k: v for k, v in vars(self).items() if k not in ("runs", "qrels")}
        return copy.deepcopy(members) | {"passed": self.passed}

    def to_html(self) -> str:
        rows = [[name, *map(span, own.values())] for name, own in self.intervals.items()]
        intervals = ReportTable("95% intervals of the means", ["system", *self.metrics], rows)
        tables = self._tables() | {"intervals": intervals, "missed": self._missed()}
        return presenting.page("evaluation.html", report=self, tables=tables)

    def write_runs(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes a TREC run for each system that was searched, and the labels that scored them."""
        paths: dict[str, Path] = {}
        for name, run in self.runs.items():
            if self.details[name]["kind"] == "run":
                continue  # It has its file, which could be in this very folder.
            stem = unused_name(re.sub(r"[^\w+=.@-]", "_", name)[:100], paths)
            paths[stem.casefold()] = write_lines(Path(folder, f"{stem}.run"), run_lines(name, run))
        return [*paths.values(), write_lines(Path(folder, "salton.qrels"), qrels_lines(self.qrels))]

    def __str__(self) -> str:
        tables = presenting.as_text(self._tables().values(), self.notes)
        return f"{presenting.one_line(self.recommendation['sentence'])}\n\n{tables}"

    def __repr__(self) -> str:
        main = self.metrics[0]
        figures = ", ".join(f"{name} {own[main]:.3f}" for name, own in self.systems.items())
        return f"<Evaluation of {self.about['queries']:,} queries, {main}: {figures}>"

    def _tables(self) -> dict[str, ReportTable]:
        unjudged = ", ".join(f"{name} {d['unjudged']:.0%}" for name, d in self.details.items())
        described = {f"system {name}": own["description"] for name, own in self.details.items()}
        return {
            "systems": self._systems(),
            "comparisons": self._comparisons(),
            "tags": self._tags(),
            "worst": self._worst(),
            "missed": self._missed(_MISSED_IN_TEXT),
            "about": facts("Measured on", disclosure(self.about, unjudged) | described),
            "checks": self._checks(),
        }

    def _systems(self) -> ReportTable:
        main, *others = self.metrics
        rows = []
        for name, own in self.systems.items():
            latency = self.details[name]["latency_ms"]
            times = [f"{ms:.2f}" for ms in latency.values()] if latency else ["", ""]
            rest = (f"{own[metric]:.3f}" for metric in others)
            rows.append([name, f"{own[main]:.3f}", span(self.intervals[name][main]), *rest, *times])
        header = ["system", main, "95% interval", *others, "median ms", "p95 ms"]
        return ReportTable(f"Means over {self.about['queries']:,} queries", header, rows)

    def _comparisons(self) -> ReportTable:
        def verdict(each: Comparison) -> str:
            if not each["significant"]:
                return "could be chance"
            return "better" if each["difference"] > 0 else "worse"

        main = self.metrics[0]
        against = self.comparisons[0]["against"] if self.comparisons else ""
        rows = [
            [
                each["system"],
                f"{each['difference']:+.3f}",
                span(each["interval"], "+.3f"),
                *(f"{count:,}" for count in (each["wins"], each["ties"], each["losses"])),
                p_value(each["corrected_p"]),
                verdict(each),
            ]
            for each in self.comparisons
            if each["metric"] == main
        ]
        header = ["system", "difference", "95% interval", "wins", "ties", "losses", "p", "verdict"]
        title = f"Against {against}, by {main} (paired t-test, Holm's correction)"
        return ReportTable(title, header, rows, words=(0, 7))

    def _tags(self) -> ReportTable:
        main = self.metrics[0]
        rows = [
            [tag, f"{own['queries']:,}", *(f"{each[main]:.3f}" for each in own["systems"].values())]
            for tag, own in self.tags.items()
        ]
        return ReportTable(f"By tag, {main}", ["tag", "queries", *self.systems], rows)

    def _worst(self) -> ReportTable:
        rows = [
            [
                shortened(each["id"], 24),
                shortened(each["query"], 60),
                *(f"{score:.3f}" for score in each["scores"].values()),
            ]
            for each in self.worst[:_WORST_IN_TEXT]
        ]
        title = f"Worst queries for {self.recommendation['system']}, by {self.metrics[0]}"
        return ReportTable(title, ["id", "query", *self.systems], rows, words=(0, 1))

    def _missed(self, most: int | None = None) -> ReportTable:
        def remark(each: Missed) -> str:
            if not each["relevant"]:
                return "no document is labelled relevant"
            return ", ".join(each["found_by"]) or "none"

        rows = [
            [shortened(each["id"], 24), shortened(each["query"], 60), remark(each)]
            for each in self.missed[:most]
        ]
        title = (
            f"Queries with no relevant hit by {self.recommendation['system']}: {len(self.missed):,}"
        )
        if len(rows) < len(self.missed):
            title += f", of which the first {len(rows)}; the HTML and JSON reports have all"
        return ReportTable(title, ["id", "query", "systems that find one"], rows, words=(0, 1, 2))

    def _checks(self) -> ReportTable:
        rows = [
            [
                "ok" if check["passed"] else "FAILED",
                check["system"],
                check["metric"],
                f"{check['value']:.4f}",
                f"{check['least']:.4f}",
                check["rule"],
            ]
            for check in self.checks
        ]
        header = ["result", "system", "metric", "value", "least", "rule"]
        return ReportTable(
            f"Gate {'passed' if self.passed else 'failed'}", header, rows, (0, 1, 2, 5)
        )
