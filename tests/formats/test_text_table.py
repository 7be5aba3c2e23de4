import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gluepath import text_table
from gluepath.errors import InputError
from gluepath.text_table import parse_table, read_table


def parse(text, **options):
    return parse_table(io.StringIO(text, newline=None), **options)


@settings(max_examples=300)
@given(
    rows=st.lists(st.tuples(*[st.integers(-(10**7), 10**7).map(lambda n: n / 1000)] * 3), min_size=2, max_size=6),
    marks=st.sampled_from([" .", "\t.", ",.", ";.", "|.", " ,", "\t,", ";,"]),
    padding=st.sampled_from(["", " "]),
    quote=st.sampled_from(["", '"']),
    title=st.sampled_from(["", "Scan of 12 March\n\n", "# 1 2 3\n", "sep=;\n"]),
    between=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\n// 4 5 6\n", "  # checked\n"]),
    header=st.booleans(),
    labelled=st.booleans(),
)
def test_every_way_of_saving_gives_the_same_table(rows, marks, padding, quote, title, between, header, labelled):
    separator, decimal = marks
    lines = [["marker", "x", "y", "z"]] * header
    lines += [[f"P{n}", *(f"{value:.3f}".replace(".", decimal) for value in row)] for n, row in enumerate(rows)]
    lines = [(separator + padding).join(quote + cell + quote for cell in cells[not labelled :]) for cells in lines]
    table = parse(title + between.join(lines), labelled=True)
    assert np.array_equal(table.numbers, rows)
    assert table.labels == tuple(f"P{n}" for n in range(len(rows)) if labelled)
    assert table.names == ("x", "y", "z") or not header


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# y x z\n", ("y", "x", "z")),
        ("Y (mm) X (mm) Z (mm)\n", ("Y(mm)", "X(mm)", "Z(mm)")),
        ("y x z\nmm mm mm\n", ("y", "x", "z")),
        ("y x z\n# taken at noon\n", ("y", "x", "z")),
        ("Export\n", ()),
    ],
)
def test_header_names(text, names):
    assert parse(text + "1 2 3\n4 5 6\n").names == names


def test_unseen_values_are_nan():
    table = parse("1,2,3\n1,2,\n1,2,NaN\n#N/A,2,3\n1,-nan(ind),3\n1.#QNAN,2,3\n,,\n1,2,3\n")
    assert np.isnan(table.numbers).sum(axis=1).tolist() == [0, 1, 1, 1, 1, 1, 0]


def test_a_column_may_begin_empty():
    table = parse("x,y,z\n" + "1.5,2.5,\n" * 40_000 + "1,2,3\n")
    assert table.numbers.shape == (40_001, 3)
    assert table.numbers[-1].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A,1,2O,3\nB,4,5,6\nC,7,8,9\n", "line 1 has '2O'"),
        ("1,5;2,5;3,5\n1.234;2,5;3,5\n", "line 2 has '1.234'"),
        ("1,234.5\t2.5\t3.5\t9\n1,234.5\t2.5\t3.5\t9\n", "line 1 has '1,234.5'"),
        ("x,y,z\n1,5,2,5,3,5\n4,5,5,5,6,5\n", "has 3 columns but the rows have 6"),
        ("1 2 3\n" * 60_000 + "1 2\n", "line 60001 has 2 columns"),
        ("1 2\n3 4\n", "3 or more numbers"),
        ("1,2,\n3,4,\n", "column 3 has none"),
        ("x y z\n", "no rows"),
        ("1 2 3".encode("utf-16").decode("latin-1"), "UTF-16"),
        ("1 " * 10**6, "longer than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "points.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"points.csv: .*{cause}"):
        read_table(tmp_path / "points.csv")


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(text_table, "MAX_NUMBERS", 5)
    with pytest.raises(InputError, match="limit of 5"):
        parse("1 2 3\n4 5 6\n")


@pytest.mark.parametrize("row", ["Post {},1,2,3,checked", "Post {} 1 2 3 checked", "1;2;3;Post {};checked"])
def test_a_remark_is_no_part_of_a_name(row):
    assert parse("\n".join(map(row.format, "AB")), labelled=True).labels == ("Post A", "Post B")
