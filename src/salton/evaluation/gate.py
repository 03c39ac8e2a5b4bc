"""The regression gate. Whatever it cannot check is an error, never a pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from salton.errors import InputError, suggest
from salton.evaluation.inputs.files import is_path, read_json_object
from salton.evaluation.inputs.records import as_number
from salton.evaluation.metrics import Metric
from salton.formats.input_file import open_input
from salton.types.sync_options import TableOptions

_ROUNDING = 1e-12
_RENEW = "save a new baseline with --json"


class Check(TypedDict):
    system: str
    metric: str
    value: float
    least: float
    rule: str
    passed: bool


class Floor(NamedTuple):
    system: str | None  # None for each that is gated
    metric: Metric | None  # None for the main one
    least: float
    rule: str = "fail under"


@dataclass(frozen=True)
class Baseline:
    """An earlier evaluation."""

    fingerprint: str
    cutoff: int
    metrics: list[str]
    modes: list[str]
    figures: dict[str, dict[str, float]]

    @classmethod
    def of(cls, given: Any) -> "Baseline":
        name, earlier = "the baseline", given.to_dict() if hasattr(given, "to_dict") else given
        if is_path(given):
            with open_input(Path(given).expanduser(), TableOptions()) as source:
                name, earlier = source.name, read_json_object(source)
        try:
            about, metrics = earlier["about"], list(earlier["metrics"])
            figures = {
                system: {metric: float(own[metric]) for metric in metrics}
                for system, own in earlier["systems"].items()
            }
            modes = [name for name in figures if earlier["details"][name]["kind"] == "mode"]
            return cls(about["fingerprint"], about["cutoff"], metrics, modes, figures)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(f"{name} is not the output of salton eval; {_RENEW}") from None

    def require_same(self, fingerprint: str, cutoff: int, metrics: Sequence[Metric]) -> None:
        if fingerprint != self.fingerprint:
            raise InputError(
                f"the baseline is from other queries or labels; use those, or {_RENEW}"
            )
        if cutoff != self.cutoff and not all(metric.cutoff for metric in metrics):
            raise InputError(
                f"the baseline fetched {self.cutoff:,} hits a query, not {cutoff:,}; set k to that"
            )

    def floors(
        self, systems: Sequence[str], metrics: Sequence[Metric], slack: float
    ) -> list[Floor]:
        floors = []
        for system in systems:
            for metric in metrics:
                if (earlier := self.figures.get(system, {}).get(str(metric))) is None:
                    raise InputError(f"the baseline has no {metric} of {system!r}; {_RENEW}")
                rule = f"baseline {earlier:.4f}, less {slack:g}"
                floors.append(Floor(system, metric, earlier - slack, rule))
        return floors


def floors_in(fail_under: Any) -> list[Floor]:
    """Reads 0.4, "ndcg@10=0.4", "bm25:ndcg@10=0.4", a list of such, or {"ndcg@10": 0.4}."""
    if isinstance(fail_under, Mapping):
        fail_under = [f"{name}={least}" for name, least in fail_under.items()]
    elif not isinstance(fail_under, list | tuple):
        fail_under = [] if fail_under is None else [fail_under]
    floors = []
    for rule in map(str, fail_under):
        name, _, number = rule.rpartition("=")
        system, _, metric = name.rpartition(":")
        if (least := as_number(number)) is None or not 0 <= least <= 1:
            raise InputError(
                f"fail_under takes a figure from 0 to 1, as in ndcg@10=0.4; not {rule!r}"
            )
        floors.append(Floor(system or None, Metric.named(metric) if name else None, least))
    return floors


def spelt_out(
    floors: Sequence[Floor], systems: Sequence[str], gated: Sequence[str], main: Metric
) -> list[Floor]:
    """Fills in the system and the metric of each floor."""
    for system, *_ in floors:
        if system is not None and system not in systems:
            raise InputError(
                f"fail_under names {system!r}, which is not measured; {suggest(system, systems)}"
            )
    return [
        floor._replace(system=system, metric=floor.metric or main)
        for floor in floors
        for system in ([floor.system] if floor.system else gated)
    ]


def checks_of(floors: Sequence[Floor], figures: Mapping[str, Mapping[str, float]]) -> list[Check]:
    checks = []
    for floor in floors:
        system, metric = str(floor.system), str(floor.metric)
        value, least, rule = figures[system][metric], floor.least, floor.rule
        passed = value >= least - _ROUNDING
        checks.append(
            Check(system=system, metric=metric, value=value, least=least, rule=rule, passed=passed)
        )
    return checks
