"""`tune`: pick a mode's settings, and keep them only if they gain on held-out queries."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from salton.errors import InputError
from salton.evaluation.about import (
    about_of,
    require_texts,
    spelt,
    unknown_documents,
    unknown_hint,
    unknown_note,
)
from salton.evaluation.inputs.judgements import read_judgements
from salton.evaluation.learning.folds import distinct, folds_of
from salton.evaluation.learning.trials import Setting, Settings, Trials, WeightOf, options_of
from salton.evaluation.learning.tuning_report import TuningReport
from salton.evaluation.metrics import Metric
from salton.evaluation.options import NOT_FOR_TUNE, TuneOptions, split_options
from salton.evaluation.significance import LEVEL, paired_difference
from salton.evaluation.target import LearningTarget
from salton.kernels.arrays import Array
from salton.types.learned import calibration_name, tuned_settings, tuning_name
from salton.types.request import SearchRequest

__all__ = ["TuningReport", "tune"]

MIN_QUERIES = 20
VALUES = {
    "k1": (0.3, 0.6, 0.9, 1.2, 1.5, 2.0, 3.0),
    "b": (0.0, 0.3, 0.5, 0.75, 0.9, 1.0),
    "dense_weight": (0.0, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0),
    "feedback": (0.0, 0.5, 1.0, 2.0),
}
# The settings of a stage are tried in every combination, with the best of the earlier stages.
# All four at once would be over a thousand searches of each query.
_STAGES: dict[str, list[tuple[str, ...]]] = {
    "bm25": [("k1", "b")],
    "hybrid": [("dense_weight", "feedback"), ("k1",), ("b",)],
}
# Then each field's weight is tried alone. The text's stays, since k1 acts as a common scale.
FIELD_WEIGHTS = (0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0)
MAX_TUNED_FIELDS = 20
_ROUNDING = 1e-12


def tune(index: LearningTarget, queries: Any, qrels: Any, given: Mapping[str, Any]) -> TuningReport:
    options, search = split_options(TuneOptions, given, NOT_FOR_TUNE)
    metric, info = Metric.named(options.metric), index.corpus.info()
    if search.get("mode", "bm25") not in _STAGES:
        raise InputError(f"mode {search['mode']!r} has nothing to tune; choose bm25 or hybrid")
    judgements = read_judgements(index.corpus, queries, qrels, options)
    require_texts(judgements)
    labelled = list(judgements.qrels)
    unknown = unknown_documents(judgements, labelled, index.corpus.has)
    absent = set(unknown)
    counted = [q for q in judgements.texts if not absent.issuperset(judgements.relevant(q))]
    texts = [judgements.texts[query] for query in counted]
    if (count := distinct(texts)) < MIN_QUERIES:
        raise InputError(
            f"too few labels: tuning needs {MIN_QUERIES} different queries with a relevant "
            f"document in the index, and has {count}; label {MIN_QUERIES - count} more"
            + unknown_hint(unknown)
        )

    trials = Trials(index, judgements, counted, metric, options, search)
    mode = trials.mode
    defaults: dict[Any, Any] = {
        k: v for k, v in SearchRequest().scoring(mode).items() if k not in NOT_FOR_TUNE
    }
    fixed: dict[Any, Any] = {name: search[name] for name in defaults if name in search}
    unread = ["feedback"] if fixed.get("fusion") == "rrf" else []
    stages: list[list[Setting]] = [
        [name for name in stage if name not in (*fixed, *unread)] for stage in _STAGES[mode]
    ]
    usual, given_weights = info["searchable"], search.get("weights") or {}
    tuned_fields = [field for field in usual if field not in ("text", *given_weights)]
    stages += [[WeightOf(field)] for field in tuned_fields[:MAX_TUNED_FIELDS]]
    plain: Settings = {**defaults, **{WeightOf(field): weight for field, weight in usual.items()}}
    start: Settings = {
        **plain,
        **fixed,
        **{WeightOf(field): float(w) for field, w in given_weights.items()},
    }

    learns = mode == "hybrid" and not unread

    def pick(among: Array) -> Settings:
        tried = [_best(trials, start, stages, among)]
        tried += [trials.learnt(own, among) for own in (start, *tried) if learns]
        return max(tried, key=lambda own: trials.scores(own)[among].mean())

    folds, held_out, picks = folds_of(texts, options.folds), np.zeros(len(counted)), []
    for fold in range(options.folds):
        picks.append(pick(folds != fold))
        held_out[folds == fold] = trials.scores(picks[-1])[folds == fold]
    chosen = pick(np.ones(len(counted), np.bool_))
    best, gain = options_of(chosen, usual), paired_difference(held_out, trials.scores(plain))
    gains = best != defaults and gain["difference"] > 0 and gain["p"] < LEVEL
    saved = gains and not options.dry_run
    earlier = tuned_settings(info["learned"], info["model"], info["searchable"], mode)

    notes = judgements.notes + unknown_note(unknown, "the index", "which no setting can find")
    is_calibrated = any(name.startswith(calibration_name(mode, False)) for name in info["learned"])
    if saved and is_calibrated and best != defaults | earlier:
        notes.append(f"a calibration of {mode} holds only for its own settings; calibrate again")
    if earlier and not saved:
        notes.append(f"the settings of an earlier tuning stay in force: {spelt(earlier)}")
    if len(tuned_fields) > MAX_TUNED_FIELDS:
        notes.append(f"only the weights of the first {MAX_TUNED_FIELDS} fields were tuned")
    left_out = len(judgements.texts) - len(counted)
    report = TuningReport(
        mode=mode,
        metric=str(metric),
        settings=best,
        defaults=defaults,
        gains=gains,
        saved=saved,
        default_score=float(trials.scores(plain).mean()),
        held_out_score=float(held_out.mean()),
        gain=gain,
        folds=[options_of(own, usual) for own in picks],
        tried=len(trials),
        unjudged=trials.unjudged(chosen),
        about=about_of(
            info,
            judgements,
            counted,
            cutoff=trials.depth,
            unknown=unknown,
            unanswerable=0,
            treatment=f"{left_out:,} left out" if left_out else "every query has one",
        ),
        notes=notes,
    )
    if saved:
        space = info["model"] if mode == "hybrid" else None
        basis = {"metric": str(metric), "gain": gain["difference"], "queries": len(counted)}
        index.save(
            tuning_name(mode), {"settings": best, "space": space, "searchable": usual, **basis}
        )
    return report


def _best(
    trials: Trials, start: Settings, stages: Sequence[Sequence[Setting]], among: Array
) -> Settings:
    """Returns the best settings for the queries in `among`. Ties go to the smallest change."""
    best = start
    for names in stages:
        tried = (VALUES[name] if isinstance(name, str) else FIELD_WEIGHTS for name in names)
        combinations = product(
            *({*own, start[name]} for own, name in zip(tried, names, strict=True))
        )
        candidates = [
            best | dict(zip(names, values, strict=True)) for values in sorted(combinations)
        ]
        means = [trials.scores(each)[among].mean() for each in candidates]
        leaders = (c for c, m in zip(candidates, means, strict=True) if m >= max(means) - _ROUNDING)
        best = min(leaders, key=lambda each: sum(abs(each[n] - start[n]) for n in names))
    return best
