"""Which system to use, in a sentence that claims no more than the tests do."""

from collections.abc import Sequence
from typing import TypedDict

from salton.evaluation.scoring import Comparison

FEW_QUERIES = 25


class Recommendation(TypedDict):
    system: str
    is_clear: bool  # whether it beats every other choice significantly, on enough queries
    sentence: str


def recommendation_of(
    best: str, tests: Sequence[Comparison], choices: Sequence[str], answerable: int
) -> Recommendation:
    """`tests` are of every other system against `best`, by the main metric."""
    rivals = [test for test in tests if test["system"] in choices]
    is_enough = answerable >= FEW_QUERIES
    queries = f"{answerable:,} {'query' if answerable == 1 else 'queries'} with a relevant document"
    if not rivals:
        sentence = f"There is no other mode to compare {best} with; name another to choose by"
    elif is_enough:
        sentence = f"Use {best}: by {rivals[0]['metric']} on {queries}, it {_standing(rivals)}"
    else:
        sentence = (
            f"Label at least {FEW_QUERIES} queries before you choose: by {rivals[0]['metric']} "
            f"on only {queries}, {best} {_standing(rivals)}"
        )
    for test in tests:
        if test["system"] not in choices and test["difference"] > 0:
            doubt = "" if test["significant"] else ", which could be chance"
            sentence += f"; the run {test['system']} scores higher{doubt}"
    is_clear = is_enough and bool(rivals) and all(test["significant"] for test in rivals)
    return Recommendation(system=best, is_clear=is_clear, sentence=f"{sentence}.")


def _standing(rivals: Sequence[Comparison]) -> str:
    behind = [test for test in rivals if round(test["difference"], 12)]
    groups = {
        "beats {} (unlikely to be chance)": [test for test in behind if test["significant"]],
        "leads {} (which could be chance)": [test for test in behind if not test["significant"]],
        "is level with {}": [test for test in rivals if test not in behind],
    }
    clauses = [
        words.format(_joined([test["system"] for test in tests]))
        for words, tests in groups.items()
        if tests
    ]
    return _joined(clauses)


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
