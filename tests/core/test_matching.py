"""The quick searches among ids give what the plain ones do."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from perfx.core.columns import Coded
from perfx.core.points import is_in, matching
from perfx.core.uid import distinct, id_text, point_uid, point_uids

# Many of these are equal, and many more differ only above their last 16 bits.
IDS = st.lists(
    st.builds(
        lambda high, low: high << 16 | low, st.sampled_from([0, 1, 2**47, 2**48 - 1]), st.integers(0, 5)
    ),
    max_size=40,
)


@given(IDS, IDS)
def test_each_number_is_matched_with_its_first_place(new, held):
    new_array, held_array = np.array(new, np.uint64), np.array(held, np.uint64)
    found, places = matching(new_array, held_array)
    expected = [(place, held.index(number)) for place, number in enumerate(new) if number in held]
    assert list(zip(found.tolist(), places.tolist(), strict=True)) == expected
    assert is_in(new_array, held_array).tolist() == [number in held for number in new]
    assert distinct(new_array).tolist() == sorted(set(new))


@given(st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.sampled_from([1, True, 2.5])), max_size=30))
def test_repeated_points_get_the_uids_that_each_would_get_alone(points):
    columns = {"x": Coded.of(x for x, _ in points), "y": Coded.of(y for _, y in points)}
    uids = point_uids("demo", columns, len(points))
    assert list(map(id_text, uids)) == [point_uid("demo", {"x": x, "y": y}) for x, y in points]
