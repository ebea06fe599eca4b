import orjson
from hypothesis import example, given
from hypothesis import strategies as st

from wholeword.formats.listing import Listing

ENTRY = st.lists(st.sampled_from([*'ab"\\n,:%Ġ▁🦠\x7f\u2028' * 3, *" \n\t\x00", "#version"]), max_size=4).map(
    "".join
)


def listing_of(entries=(), ids=(), pairs=()):
    lefts, rights = [left for left, _ in pairs], [right for _, right in pairs]
    return Listing(entries, ids, lefts, rights, [left + right for left, right in pairs])


@given(st.lists(ENTRY, unique=True, max_size=5), st.sampled_from([0, 8, 99_998, 2**32]), st.booleans())
def test_entries_are_written_as_orjson_writes_them(entries, first, as_range):
    ids = range(first, first + 3 * len(entries), 3)
    listing = listing_of(entries, ids if as_range else list(ids))
    assert listing.vocab_json == orjson.dumps(dict(zip(entries, ids, strict=True)))


@given(st.lists(st.tuples(ENTRY, ENTRY), max_size=3))
@example([("a\\", "n"), ('"', "\\")])
@example([("a", "\t")])
@example([("a", "b"), ("#versiona", "b")])
def test_merges_are_lines_unless_a_line_would_be_misread(pairs):
    listing, lines = listing_of(pairs=pairs), [f"{left} {right}" for left, right in pairs]
    if all(line.count(" ") == 1 and "\n" not in line and not line.startswith("#version") for line in lines):
        assert listing.merge_lines == "\n".join(["", *lines]).encode()
        assert listing.merges_json == orjson.dumps(lines)
    else:
        assert listing.merge_lines is None
        assert listing.merges_json == orjson.dumps(pairs)


def test_each_merge_has_the_id_of_its_result():
    entries, ids = ["a", "b", "ab", "abb"], [0, 1, 5, 9]
    assert listing_of(entries, ids, [("a", "b"), ("ab", "b")]).merged_ids == [5, 9]
    assert listing_of(entries, ids, [("ab", "b"), ("a", "b"), ("b", "b")]).merged_ids == [9, 5, -1]
    assert listing_of(entries, ids, [("a", "b")] * 5).merged_ids == [5] * 5
    assert listing_of(entries, ids).merged_ids == []
