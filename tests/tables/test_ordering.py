import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from perfx.tables.ordering import sort_by_key


@given(st.lists(st.integers(0, 3) | st.integers(2**62 - 3, 2**62), max_size=40), st.randoms())
def test_sorting_by_a_key_keeps_the_order_of_rows_with_equal_keys(key, chance):
    rows = chance.sample(range(len(key)), chance.randint(0, len(key)))
    ordered = sort_by_key(np.array(rows, int), np.array(key, np.int64))
    assert ordered.tolist() == sorted(rows, key=key.__getitem__)
