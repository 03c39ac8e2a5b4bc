"""`evaluate`: rank the labelled queries by each system, and score the rankings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from salton.errors import InputError, listing, suggest
from salton.evaluation import gate
from salton.evaluation.about import about_of, require_texts, unknown_documents, unknown_note
from salton.evaluation.evaluation_report import Evaluation
from salton.evaluation.inputs.judgements import Judgements, read_judgements
from salton.evaluation.inputs.runs import read_run
from salton.evaluation.metrics import FORMULAS, Metric
from salton.evaluation.options import CUTOFF, WHOLE_RUN, EvalOptions, split_options
from salton.evaluation.recommendation import FEW_QUERIES, recommendation_of
from salton.evaluation.running import Runner
from salton.evaluation.scoring import Scores
from salton.evaluation.systems import named, systems_of
from salton.evaluation.target import SearchTarget
from salton.types.request import LISTING_OPTIONS

__all__ = ["Evaluation", "evaluate"]


def evaluate(index: SearchTarget, queries: Any, qrels: Any, given: Mapping[str, Any]) -> Evaluation:
    options, search = split_options(EvalOptions, given, LISTING_OPTIONS)
    baseline = None if options.baseline is None else gate.Baseline.of(options.baseline)
    floors = gate.floors_in(options.fail_under)
    chosen = _chosen_metrics(options, baseline)
    metrics = list(dict.fromkeys([*chosen, *(floor.metric for floor in floors if floor.metric)]))
    depth = max(options.k or 0, *(m.cutoff or options.k or WHOLE_RUN for m in metrics))

    judgements = read_judgements(index, queries, qrels, options)
    counted, treatment = _counted_queries(judgements, options.answerable_only)
    foreign = named(options.runs, "runs", Path)
    modes = [*options.modes, *([search.pop("mode")] if "mode" in search else [])]
    modes = modes or (baseline.modes if baseline else [])
    systems = []
    if judgements.texts or modes or options.indexes or not foreign:
        require_texts(judgements)
        systems = systems_of(index, modes, options, search)
    names = [system.name for system in systems]
    foreign = {f"run:{name}" if name in names else name: run for name, run in foreign.items()}

    # All that can be refused is refused before the searches take their time.
    measured = [*names, *foreign]
    if (against := options.against) is not None and against not in measured:
        raise InputError(
            f"against names {against!r}, which is not measured; {suggest(against, measured)}"
        )
    gated = [system.name for system in systems if not system.is_other] or list(foreign)
    floors = gate.spelt_out(floors, measured, gated, metrics[0])
    if baseline:
        baseline.require_same(judgements.fingerprint(counted), depth, chosen)
        floors += baseline.floors(gated, chosen, options.tolerance)
    read = {name: read_run(name, run, judgements, options) for name, run in foreign.items()}

    info, notes = index.info(), judgements.notes
    unknown = unknown_documents(judgements, counted, index.has) if systems else []
    notes += unknown_note(unknown, "the index", "so it misses any that are relevant")
    runner = Runner(judgements, counted, metrics[0].cutoff)
    runner.search(systems, depth, options)
    for name, run in read.items():
        runner.take(name, run, foreign[name])
    if systems and index.info()["corpus_version"] != info["corpus_version"]:
        notes.append("the index changed during the evaluation; run it again")
    if len(counted) < FEW_QUERIES:
        notes.append(f"with under {FEW_QUERIES} queries, intervals and p-values are rough")

    scores = Scores(runner.runs, judgements, counted, metrics)
    unanswerable = sum(not judgements.relevant(query) for query in counted)
    choices = names or measured  # Another system's run is no mode to use.
    best = scores.best(choices)
    against_best = scores.comparisons(best, picked_from=choices)
    main_tests = [test for test in against_best if test["metric"] == str(metrics[0])]
    return Evaluation(
        recommendation=recommendation_of(best, main_tests, choices, len(counted) - unanswerable),
        about=about_of(
            info,
            judgements,
            counted,
            cutoff=depth,
            unknown=unknown,
            unanswerable=unanswerable,
            treatment=treatment,
        ),
        metrics=list(map(str, metrics)),
        systems=(means := scores.means()),
        intervals=scores.intervals(),
        comparisons=against_best if against is None else scores.comparisons(against),
        details=runner.details,
        tags=scores.by_tag(),
        per_query=scores.per_query(),
        worst=scores.worst(best, index.get),
        missed=scores.missed(best),
        checks=gate.checks_of(floors, means),
        notes=notes,
        runs=runner.runs,
        qrels={query: judgements.qrels[query] for query in counted},
    )


def _chosen_metrics(options: EvalOptions, baseline: gate.Baseline | None) -> list[Metric]:
    if names := options.metrics or (baseline.metrics if baseline else ()):
        return list(dict.fromkeys(map(Metric.named, names)))
    return [Metric(formula, options.k or CUTOFF) for formula in FORMULAS]


def _counted_queries(judgements: Judgements, answerable_only: bool) -> tuple[list[str], str]:
    """Returns the queries that count, and in words what became of the others.

    As in trec_eval, any query with a label counts.
    """
    queries = list(judgements.texts or judgements.qrels)
    labelled = [query for query in queries if judgements.qrels.get(query)]
    answerable = [query for query in labelled if judgements.relevant(query)]
    if not answerable:
        grades = sorted({grade for own in judgements.qrels.values() for grade in own.values()})
        raise InputError(
            f"no document is labelled relevant (grade {judgements.relevance_level} or more; the "
            f"grades are {listing(grades) or 'none'}); label some, or lower relevance_level"
        )
    fate = "left out" if answerable_only else "counted, as in trec_eval"
    groups = {
        f"whose labels are all of irrelevant documents: {fate}": len(labelled) - len(answerable),
        "with no labelled document: left out": len(queries) - len(labelled),
    }
    treatment = "; ".join(f"{size:,} {words}" for words, size in groups.items() if size)
    return answerable if answerable_only else labelled, treatment or "every query has one"
