"""What `tune` gives back."""

from dataclasses import dataclass
from typing import Any

from salton.evaluation.about import About, disclosure, spelt
from salton.evaluation.presenting import PlainReport, ReportTable, as_text, facts, p_value, span
from salton.evaluation.significance import Difference


@dataclass(frozen=True, repr=False)
class TuningReport(PlainReport):
    mode: str
    metric: str
    settings: dict[str, Any]  # the best on all queries
    defaults: dict[str, Any]
    gains: bool  # by more than chance would explain
    saved: bool
    default_score: float
    held_out_score: float  # of settings picked without the query that they are scored on
    gain: Difference
    folds: list[dict[str, Any]]  # the settings picked for each
    tried: int
    unjudged: float  # a share of the hits
    about: About
    notes: list[str]

    def __str__(self) -> str:
        gain, interval = self.gain, span(self.gain["interval"], "+.4f")
        summary = {
            "measure": f"{self.metric} of {self.mode}",
            "with the defaults": f"{self.default_score:.4f}",
            "tuned, held out": f"{self.held_out_score:.4f}",
            "gain": f"{gain['difference']:+.4f} (95% interval {interval}, p {p_value(gain['p'])})",
            "queries": f"{gain['wins']:,} better, {gain['ties']:,} equal, {gain['losses']:,} worse",
        }
        picks = {"defaults": self.defaults, "best on all queries": self.settings}
        picks |= {f"without fold {number}": own for number, own in enumerate(self.folds, 1)}
        rows = [
            [
                name,
                *(str(own[each]) for each in self.defaults),
                spelt({**own.get("weights", {}), **own.get("part_weights", {})}) or "usual",
            ]
            for name, own in picks.items()
        ]
        tables = [
            facts(self._verdict(), summary),
            ReportTable(f"Of {self.tried:,} settings tried", ["", *self.defaults, "weights"], rows),
            facts("Measured on", disclosure(self.about, f"{self.unjudged:.0%}")),
        ]
        return as_text(tables, self.notes)

    def __repr__(self) -> str:
        return f"<TuningReport of {self.mode}: {self._verdict()}>"

    def _verdict(self) -> str:
        if self.gains:
            return f"{'Saved' if self.saved else 'Would save'} {spelt(self.settings)}"
        if self.gain["difference"] > 0 and self.settings != self.defaults:
            return "Nothing saved: the gain could be chance"
        return "Nothing saved: no setting beats the defaults on held-out queries"
