"""Student's t distribution. SciPy has it too, but would add 140 MB to every install."""

import math
from functools import cache
from itertools import count

_PRECISION = 1e-15
_TINY = 1e-300


def two_sided_p(t: float, freedom: int) -> float:
    """Returns the chance of a statistic at least as far from 0 as `t`."""
    total = freedom + t * t
    return _incomplete_beta(freedom / 2, 0.5, freedom / total, t * t / total)


@cache
def critical_value(level: float, freedom: int) -> float:
    """Returns the `t` whose two-sided p-value is `level`, by bisection."""
    low, high = 0.0, 1 / level  # One degree of freedom needs the most, and it needs under this.
    while high - low > _PRECISION * high:
        middle = (low + high) / 2
        low, high = (middle, high) if two_sided_p(middle, freedom) > level else (low, middle)
    return high


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """Evaluates the continued fraction of DLMF 8.17.22 by Lentz's method. `rest` is 1 - x."""
    if x == 0:
        return 0.0
    if x > (a + 1) / (a + b + 2):  # The fraction converges quickly only below this.
        return 1 - _incomplete_beta(b, a, rest, x)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in count(1):
        m = step // 2
        term = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term *= x / ((a + step - 1) * (a + step))
        upper, lower = (1 + term / upper) or _TINY, 1 / ((1 + term * lower) or _TINY)
        fraction *= upper * lower
        if not abs(upper * lower - 1) > _PRECISION:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / (a * fraction)
