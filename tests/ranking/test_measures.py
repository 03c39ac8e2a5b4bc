import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import salton

RANDOM = np.random.default_rng(0)
A, B = (RANDOM.normal(size=(n, 9)) * (RANDOM.random((n, 9)) < 0.6) for n in (5, 7))
TWINS = {
    salton.cosine: lambda a, b: 1 - cdist(a, b, "cosine"),
    salton.dot: lambda a, b: a @ b.T,
    salton.euclidean: cdist,
    salton.jaccard: lambda a, b: 1 - cdist(a != 0, b != 0, "jaccard"),
}


@pytest.mark.parametrize("measure", TWINS)
@pytest.mark.parametrize("left", [np.array, sparse.csr_matrix, sparse.coo_array])
@pytest.mark.parametrize("right", [np.array, sparse.csc_array])
def test_matrices(measure, left, right):
    both = np.vstack([A, B])
    assert measure(left(A), right(both)) == pytest.approx(TWINS[measure](A, both), abs=1e-12)


@pytest.mark.parametrize("measure", TWINS)
def test_shapes(measure):
    expected = TWINS[measure](A, B)
    assert measure(A[0], B) == pytest.approx(expected[0])
    assert measure(A, B[0]) == pytest.approx(expected[:, 0])
    assert measure(A[0], sparse.coo_array(B[0])) == pytest.approx(expected[0, 0])
    assert type(measure(A[0], B[0])) is float


def test_extremes():
    assert salton.euclidean([1e8, 1], [1e8, 1.5]) == 0.5
    assert salton.euclidean([3e200, 0], [0, 4e200]) == pytest.approx(5e200)
    assert salton.euclidean([0, 0], [3e-200, 4e-200]) == pytest.approx(5e-200, rel=1e-12, abs=0)
    assert salton.cosine(sparse.csr_array([[1e308, 1e308]]), [1, 1]) == pytest.approx([1])
    assert abs(salton.cosine(A, A)).max() <= 1
    with pytest.raises(salton.InputError, match="too large"):
        salton.dot([1e308], [1e308])


def test_sets():
    assert salton.jaccard({1, 2, 3}, {2, 3, 4}) == 0.5
    assert salton.jaccard(["a", "b", "b"], [{"a"}, set()]).tolist() == [0.5, 0]
    assert salton.jaccard([1, 1, 0], [0, 1, 1]) == 1 / 3


@pytest.mark.parametrize(
    ("measure", "a", "b", "message"),
    [
        (salton.jaccard, set(), set(), "empty sets"),
        (salton.jaccard, [1, 2, 3], [2, 3, 4], "set or an array"),
        (salton.jaccard, {1}, np.ones(2), "sets with sets"),
        (salton.cosine, "text", "text", "real numbers"),
        (salton.cosine, [1j, 1], [1, 1], "real numbers"),
        (salton.cosine, [[1, 2], [1, 2], [1]], [1, 2], "row 2 of a has 1 dimensions"),
        (salton.cosine, salton.Vectors([1], "x"), salton.Vectors([1], "y"), "'x' and from 'y'"),
    ],
)
def test_refusals(measure, a, b, message):
    with pytest.raises(salton.InputError, match=message):
        measure(a, b)
