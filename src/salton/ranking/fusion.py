"""The hybrid score: a weighted mean of BM25 and cosine, each on its own scale for the query."""

from collections.abc import Sequence

import numpy as np

from salton.arrays import Array
from salton.ranking.dense import Dense
from salton.ranking.lexical import Lexical
from salton.ranking.top import Ranking, Rankings, apart, best_of, joined


def fuse(*args):
    raise NotImplementedError
