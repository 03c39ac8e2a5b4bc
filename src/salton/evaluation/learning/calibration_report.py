"""What `calibrate` gives back. Every figure is from held-out queries."""

from dataclasses import dataclass

from salton.evaluation import presenting
from salton.evaluation.about import About, disclosure, spelt
from salton.evaluation.learning.labelled_hits import Mistake
from salton.evaluation.learning.reliability import Quality
from salton.evaluation.presenting import PlainReport, ReportTable, facts, shortened, span

_MISTAKES_IN_TEXT = 5
_POINTS_APART = 5


@dataclass(frozen=True, repr=False)
class CalibrationReport(PlainReport):
    mode: str
    settings: dict[str, object]
    reranker: str | None
    target: str
    cutoff: float
    saved: bool
    folds: int
    held_out: Quality
    answers: dict[str, int]  # counts of queries
    false_positives: list[Mistake]
    false_negatives: list[Mistake]
    unjudged: float  # a share of the hits
    about: About
    notes: list[str]

    def to_html(self) -> str:
        return presenting.page("calibration.html", report=self, tables=self._tables())

    def __str__(self) -> str:
        return presenting.as_text(self._tables().values(), self.notes)

    def __repr__(self) -> str:
        return f"<CalibrationReport of {self.mode}: cut-off {self.cutoff:.3f} for {self.target}>"

    def _tables(self) -> dict[str, ReportTable]:
        held = self.held_out
        curve = [
            [
                f"{p['threshold']:.1f}",
                f"{p['kept']:,}",
                f"{p['precision']:.3f}",
                f"{p['recall']:.3f}",
            ]
            for p in held["curve"][::_POINTS_APART]
        ]
        bins = [
            [
                f"{b['probability']:.3f}",
                f"{b['relevant']:.3f}",
                span(b["interval"]),
                f"{b['hits']:,}",
            ]
            for b in held["reliability"]
        ]
        about = disclosure(self.about, f"{self.unjudged:.0%}")
        about["search"] = spelt({"mode": self.mode} | self.settings)
        about |= {"reranker": self.reranker} if self.reranker else {}
        return {
            "summary": self._summary(),
            "usage": self._usage(),
            "curve": ReportTable(
                "By threshold", ["threshold", "kept", "precision", "recall"], curve, ()
            ),
            "bins": ReportTable(
                "Reliability", ["probability", "relevant", "95% interval", "hits"], bins, ()
            ),
            "positives": _mistakes("Kept, but not labelled relevant", self.false_positives),
            "negatives": _mistakes("Dropped, but relevant", self.false_negatives),
            "about": facts("Measured on", about),
        }

    def _summary(self) -> ReportTable:
        held, answers = self.held_out, self.answers
        title = (
            f"{'Saved' if self.saved else 'Would save'} a cut-off of {self.cutoff:.3f} for "
            f"{self.target} by {self.mode}{', reranked' * bool(self.reranker)}"
        )
        interval = span(held["precision_interval"])
        return facts(
            title,
            {
                "held out": f"every query once, in {self.folds} folds",
                "precision": f"{held['precision']:.3f} of {held['kept']:,} kept hits ({interval})",
                "recall": f"{held['recall']:.3f} of {held['relevant']:,} relevant hits",
                "F1": f"{held['f1']:.3f}",
                "Brier score": f"{held['brier']:.4f}; the base rate alone gives "
                f"{held['brier_of_base_rate']:.4f}",
                "calibration error": f"{held['ece']:.4f}; of first hits alone, "
                f"{held['ece_of_first_hits']:.4f}",
                "answerable": f"{answers['answered']:,} of {answers['answerable']:,} queries "
                f"answered, {answers['answered_rightly']:,} with a relevant hit",
                "unanswerable": f"{answers['abstained']:,} of {answers['unanswerable']:,} queries "
                'got "no good match"',
            },
        )

    def _usage(self) -> ReportTable:
        steps = {
            "to set it": "calibrate with --precision P, the share of kept hits that should be "
            "relevant; without it, the cut-off has the best F1",
            "to choose P": 'read "By threshold": a higher precision keeps fewer hits',
        }
        if not self.saved:
            steps["to save it"] = "calibrate again without --dry-run"
        steps["to apply it"] = (
            "search with --abstain (abstain=True), and the options that you calibrated with"
        )
        return facts("The cut-off", steps)


def _mistakes(title: str, mistakes: list[Mistake]) -> ReportTable:
    rows = [
        [
            f"{each['probability']:.3f}",
            shortened(each["query"], 50),
            shortened(f"{each['id']}: {each['title']}", 50),
        ]
        for each in mistakes[:_MISTAKES_IN_TEXT]
    ]
    return ReportTable(title, ["probability", "query", "hit"], rows, words=(1, 2))
