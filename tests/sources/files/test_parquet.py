import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from missingness import MissingnessError
from missingness.columns.encoding import encode
from missingness.sources.files import Hints, Spelling, interpret, open_file

NOON = datetime.datetime(2024, 7, 1, 12)
NO_END = datetime.datetime(9999, 12, 31)


@pytest.fixture
def folder(tmp_path):
    """Reads a folder, given each part's path and its columns or bytes."""

    def read(parts):
        for name, content in parts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                (tmp_path / name).write_bytes(content)
            else:
                pq.write_table(pa.table(content), tmp_path / name)
        return interpret(open_file(str(tmp_path), Hints()), Spelling())

    return read


def moment(value, unit, zone=None):
    return pa.array([value], pa.timestamp(unit, zone))


@pytest.mark.parametrize("names", ["ab", "ba"])
@pytest.mark.parametrize(
    ("first", "second", "meaning"),
    [
        ([None], [1.5], [None, 1.5]),
        ([np.nan], ["a"], [None, "a"]),
        (pa.array([None], pa.string()), [True], [None, True]),
        (pa.array([1], pa.int8()), [300], [1, 300]),
        ([1], [2.5], [1, 2.5]),
        ([2**62 + 1], [2.5], [2.0**62, 2.5]),
        (pa.array([2**63], pa.uint64()), [-1], [2.0**63, -1.0]),
        ([100], [Decimal("2.50")], [100, 2.5]),
        ([1.25], [Decimal("2.5")], [1.25, 2.5]),
        ([1.0, np.nan], ["2.5"], [1, None, 2.5]),
        ([1], ["a"], ["1", "a"]),
        (["a"], pa.array(["b"], pa.large_string()), ["a", "b"]),
        (["a"], pa.array(["b", "a"]).dictionary_encode(), ["a", "b", "a"]),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"]).dictionary_encode(), ["a", "b"]),
        (moment(NOON, "ms"), moment(NOON, "ns"), [NOON, NOON]),
        (moment(NO_END, "ms"), moment(NOON, "ns"), [NO_END, NOON]),
        ([NOON.date()], moment(NOON, "us"), [NOON.replace(hour=0), NOON]),
        (moment(NOON, "us", "UTC"), moment(NOON, "ns", "Asia/Tokyo"), [NOON, NOON]),
        (moment(NOON, "us", "UTC"), moment(NOON, "us"), [NOON, NOON]),
        ([[1], None], ["a"], [[1], None, "a"]),
    ],
)
def test_parts_of_different_types_keep_every_value(folder, names, first, second, meaning):
    if names == "ba":
        meaning = meaning[len(first) :] + meaning[: len(first)]
    parts = {f"{names[0]}.parquet": {"x": first}, f"{names[1]}.parquet": {"x": second}}
    got, wanted = encode("x", folder(parts).frame.x), encode("x", pd.Series(meaning, dtype=object))
    assert got.kind == wanted.kind
    assert np.array_equal(got.codes, wanted.codes) and np.array_equal(got.levels, wanted.levels)


def test_a_column_or_field_that_a_part_lacks_is_missing_there(folder, values):
    loaded = folder(
        {
            "0.parquet": {"n": [0]},
            "1.parquet": {"order": [{"amount": 1, "to": {"town": "Bern"}}, None]},
            "2.parquet": {"order": [{"amount": "2.5", "paid": True}], "n": [3]},
        }
    )
    found = values(loaded)
    assert found["n"] == [0, None, None, 3]
    assert found["order.amount"] == [None, "1", None, "2.5"]
    assert found["order.to.town"] == [None, "Bern", None, None]
    assert found["order.paid"] == [None, None, None, True]
    assert loaded.frame.order.isna().tolist() == [True, False, True, False]


def test_folder_names_are_columns_and_the_writers_own_files_are_not_rows(folder, values):
    loaded = folder(
        {
            "_day=1/town=S%C3%A3o%20Paulo/0.parquet": {"n": [1]},
            "_day=1/town=__HIVE_DEFAULT_PARTITION__/000000_0": {"n": [2]},
            "_day=2/0.parquet": {"n": [3], "town": ["NA"]},
            "_temporary/0/0.parquet": {"n": [4]},
            "_day=2/.0.parquet.crc": b"crc",
            "_SUCCESS": b"",
            "README.md": b"Sales",
        }
    )
    assert values(loaded) == {"_day": [1, 1, 2], "town": ["São Paulo", None, "NA"], "n": [1, 2, 3]}
    assert loaded.notes == ("Skipped what is not Parquet: README.md.",)


@pytest.mark.parametrize("content", [b"", b"PAR1 and no more"])
def test_a_damaged_part_is_named(folder, content):
    with pytest.raises(MissingnessError, match=r"part 1\.parquet is not a whole"):
        folder({"0.parquet": {"n": [1]}, "1.parquet": content})


def test_what_pandas_stores_comes_back(read, values):
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "at": pd.date_range("2024-07-01", periods=2, tz="Europe/Berlin"),
        }
    ).rename_axis("id")
    found = values(read(frame.to_parquet()))
    assert found["id"] == [0, 1] and found["month"] == frame.month.tolist()
    assert [each.hour for each in found["at"]] == [0, 0]


def test_a_delta_table_is_read_only_while_it_holds_no_old_rows(tmp_path):
    pd.DataFrame({"x": [1.0, None]}).to_parquet(tmp_path / "part-0.parquet")
    (log := tmp_path / "_delta_log").mkdir()
    (log / "0.json").write_text('{"add": {"path": "part-0.parquet"}}')
    assert len(interpret(open_file(str(tmp_path), Hints()), Spelling()).frame) == 2
    (log / "1.json").write_text('{"remove": {"path": "part-0.parquet"}}')
    with pytest.raises(MissingnessError, match="old versions"):
        open_file(str(tmp_path), Hints())
