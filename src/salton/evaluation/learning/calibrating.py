"""`calibrate`: a probability of relevance for a search's hits, and a cut-off to abstain by."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from itertools import compress
from typing import Any

import numpy as np

from salton.errors import CalibrationError
from salton.evaluation.about import (
    about_of,
    require_texts,
    unknown_documents,
    unknown_hint,
    unknown_note,
)
from salton.evaluation.inputs.judgements import read_judgements
from salton.evaluation.learning import fitting
from salton.evaluation.learning.calibration_report import CalibrationReport
from salton.evaluation.learning.folds import distinct, folds_of
from salton.evaluation.learning.labelled_hits import LabelledHits
from salton.evaluation.learning.reliability import Quality, quality_of
from salton.evaluation.options import NOT_FOR_CALIBRATE, CalibrateOptions, split_options
from salton.evaluation.presenting import span
from salton.evaluation.target import LearningTarget
from salton.kernels.arrays import Array
from salton.types.learned import Calibration, calibration_name, identity_of

__all__ = ["CalibrationReport", "calibrate"]

MIN_QUERIES = 30
MIN_OF_EACH = 10
# A precision is doubtful if it rests on fewer kept hits, or held-out hits miss it by more.
_FEW_KEPT, _SLACK = 50, 0.05


def calibrate(
    index: LearningTarget, queries: Any, qrels: Any, given: Mapping[str, Any]
) -> CalibrationReport:
    options, search = split_options(CalibrateOptions, given, NOT_FOR_CALIBRATE)
    info = index.corpus.info()
    judgements = read_judgements(index.corpus, queries, qrels, options)
    require_texts(judgements)
    counted = [q for q in judgements.texts if q in judgements.qrels or not options.labelled_only]
    texts = [judgements.texts[query] for query in counted]
    _require(texts, MIN_QUERIES, "different labelled queries")

    unknown = unknown_documents(judgements, counted, index.corpus.has)
    vectors = judgements.vectors_of(counted, options.vectors)
    hits = LabelledHits(index, judgements, counted, vectors, search, options.progress)
    with_relevant, with_other = hits.having(hits.relevant), hits.having(~hits.relevant)
    what = f"queries with a relevant hit in their best {hits.k}"
    _require(compress(texts, with_relevant), MIN_OF_EACH, what, unknown_hint(unknown))
    _require(compress(texts, with_other), MIN_OF_EACH, "queries with a hit that is not relevant")

    # Dealing by kind lets every fit see both relevant and other hits.
    kinds = (2 * with_relevant + with_other).tolist()
    folds = folds_of(texts, options.folds, kinds)[hits.queries]
    fitted = fitting.fit(hits.evidence, hits.relevant, options.precision)
    held = fitting.cross_validate(hits.evidence, hits.relevant, folds, options.precision)
    quality = quality_of(held, hits.relevant, hits.is_first)
    target, notes = "the best F1", judgements.notes
    if options.precision is not None:
        target = f"a precision of {options.precision:g}"
        notes += _shortfall(options.precision, fitted.reach, quality)

    absent = set(unknown)
    answerable = np.array([not absent.issuperset(judgements.relevant(q)) for q in counted])
    answers = _answers(hits, held.kept, answerable)
    notes += unknown_note(unknown, "the index", "so a query with no other is unanswerable")
    notes += _warnings(answers["unanswerable"], len(counted) - len(judgements.qrels), quality)
    treatment = f"{answers['unanswerable']:,} counted as unanswerable: each of their hits is wrong"
    if left_out := len(judgements.texts) - len(counted):
        treatment += f"; {left_out:,} without labels left out"

    plan = hits.plan
    name = calibration_name(plan.mode, plan.reranker is not None)
    report = CalibrationReport(
        mode=plan.mode,
        settings=plan.request.scoring(plan.mode),
        reranker=plan.reranker,
        target=target,
        cutoff=fitted.cutoff,
        saved=not options.dry_run,
        folds=options.folds,
        held_out=quality,
        answers=answers,
        false_positives=hits.for_review(held.kept & ~hits.relevant, held.probabilities),
        false_negatives=hits.for_review(~held.kept & hits.relevant, held.probabilities),
        unjudged=hits.unjudged,
        about=about_of(
            info,
            judgements,
            counted,
            cutoff=hits.k,
            unknown=unknown,
            unanswerable=answers["unanswerable"],
            treatment=treatment,
        ),
        notes=notes,
    )
    if report.saved:
        identity = identity_of(
            info["model"],
            info["analyzer"],
            plan.mode,
            plan.request,
            plan.reranker,
            info["searchable"],
        )
        calibration = Calibration(
            identity=identity,
            corpus_version=info["corpus_version"],
            documents=info["documents"],
            intercept=fitted.intercept,
            weights=fitted.weights,
            ranges=fitted.ranges,
            cutoff=fitted.cutoff,
            target=target,
        )
        index.save(name, asdict(calibration))
    return report


def _require(texts: Iterable[str], least: int, what: str, hint: str = "") -> None:
    if (count := distinct(texts)) < least:
        raise CalibrationError(
            f"too few labels: calibration needs {least} {what}, and has {count}; "
            f"label {least - count} more{hint}"
        )


def _shortfall(precision: float, reach: float, quality: Quality) -> list[str]:
    """Refuses a target that is out of reach, and notes one that is doubtful."""
    kept, interval = quality["kept"], quality["precision_interval"]
    target, cure = f"a precision of {precision:g}", "ask for less, try rerank, or label more"
    if reach < precision:
        most = np.floor(reach * 100) / 100
        raise CalibrationError(
            f"{target} is out of reach: these labels support at most {most:.2f}; {cure}"
        )
    found = (
        f"of {kept:,} held-out hits, it was {quality['precision']:.2f} ({span(interval, '.2f')})"
    )
    if not kept or interval[1] < precision:
        raise CalibrationError(f"{target} is out of reach: {found}; {cure}")
    few = f"rests on under {_FEW_KEPT} kept hits"
    if quality["precision"] < precision - _SLACK:
        reason = f"was missed by more than {_SLACK}" + f", and {few}" * (kept < _FEW_KEPT)
    elif kept < _FEW_KEPT:
        reason = f"was {'met' if quality['precision'] >= precision else 'nearly met'}, but {few}"
        cure = "label more queries to confirm it"
    else:
        return []
    return [f"{target} is doubtful, since it {reason}: {found}; {cure}"]


def _answers(hits: LabelledHits, kept: Array, answerable: Array) -> dict[str, int]:
    answered = hits.having(kept)
    groups = {
        "answerable": answerable,
        "answered": answered & answerable,
        "answered_rightly": hits.having(kept & hits.relevant),
        "unanswerable": ~answerable,
        "abstained": ~answered & ~answerable,
    }
    return {name: int(queries.sum()) for name, queries in groups.items()}


def _warnings(unanswerable: int, unlabelled: int, quality: Quality) -> list[str]:
    notes = []
    if unlabelled:
        notes.append(
            f"queries without labels ({unlabelled:,}) count as unanswerable; if they are only not "
            "judged yet, leave them out with labelled_only"
        )
    if not unanswerable:
        notes.append(
            "every query can be answered, so probabilities will be too high for those that "
            "cannot; add some such queries"
        )
    if quality["brier"] >= quality["brier_of_base_rate"]:
        notes.append("these probabilities tell no more than the share of hits that are relevant")
    return notes
