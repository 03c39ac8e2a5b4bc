from bisect import bisect_left

from hypothesis import given
from hypothesis import strategies as st

from salton.index.dictionary import IN_ORDER, locate
from salton.kernels.arrays import Strings

STRINGS = st.lists(st.text("abé", max_size=5), max_size=120).map(sorted)


@given(STRINGS, STRINGS)
def test_locate_equals_bisect(stored, wanted):
    ranks, found = locate(*Strings.of(stored), IN_ORDER, *Strings.of(wanted))
    assert ranks.tolist() == [bisect_left(stored, string) for string in wanted]
    assert found.tolist() == [string in stored for string in wanted]
