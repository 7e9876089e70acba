"""How a column is stored must not change the result."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from missingness import mi_mcar, mi_us

ROWS = 800
rng = np.random.default_rng(3)
STEP = pd.Series(rng.integers(40, size=ROWS)).mask(rng.random(ROWS) < 0.1)
HOLED = pd.Series(rng.normal(size=ROWS)).mask(rng.random(ROWS) < 0.1 + 0.3 * (STEP >= 25))
LABEL = STEP.map(lambda n: f"s{n // 10:.0f}", na_action="ignore").astype(object)
FLAG = STEP.map(lambda n: n >= 25, na_action="ignore").astype(object)
DAY = pd.Timestamp("2026-01-01") + pd.to_timedelta(STEP, unit="D")
SPAN = pd.to_timedelta(STEP, unit="h")


def arrow(values, kind):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, kind, from_pandas=True)))


DECIMALS = STEP.map(lambda n: Decimal(int(n)) / 4, na_action="ignore")
SAME = {
    "Int64": (STEP, STEP.astype("Int64")),
    "UInt8": (STEP, STEP.astype("UInt8")),
    "Float32": (STEP, STEP.astype("Float32")),
    "float16": (STEP, STEP.astype("float16")),
    "large integers": (STEP, STEP.astype("Int64") + 2**62),
    "sparse": (STEP, STEP.astype(pd.SparseDtype(float))),
    "objects": (STEP, STEP.astype(object)),
    "numbers as text": (STEP, STEP.map("{:.1f}".format, na_action="ignore")),
    "category of numbers": (STEP, STEP.astype("category")),
    "decimal": (STEP, DECIMALS),
    "arrow decimal": (STEP, arrow(DECIMALS, pa.decimal128(6, 2))),
    "arrow int": (STEP, STEP.astype("int32[pyarrow]")),
    "arrow NaN": (STEP, pd.Series(pd.arrays.ArrowExtensionArray(pa.array(STEP.to_numpy())))),
    "duration": (STEP, SPAN),
    "arrow duration": (STEP, arrow(SPAN, pa.duration("us"))),
    "time of day": (STEP, STEP.map(lambda n: datetime.time(3, int(n)), na_action="ignore")),
    "string": (LABEL, LABEL.astype("string")),
    "category": (LABEL, LABEL.astype(pd.CategoricalDtype(["unused", "s3", "s2", "s1", "s0"]))),
    "arrow string": (LABEL, arrow(LABEL, pa.string())),
    "arrow dictionary": (LABEL, arrow(LABEL, pa.dictionary(pa.int8(), pa.string()))),
    "boolean": (FLAG, FLAG.astype("boolean")),
    "arrow boolean": (FLAG, arrow(FLAG, pa.bool_())),
    "date": (DAY, DAY.dt.date),
    "seconds": (DAY, DAY.astype("datetime64[s]")),
    "zone": (DAY, DAY.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "period": (DAY, DAY.dt.to_period("D")),
    "dates as text": (DAY, DAY.dt.strftime("%Y-%m-%d")),
    "arrow date": (DAY, arrow(DAY.dt.date, pa.date32())),
    "arrow timestamp": (DAY, arrow(DAY, pa.timestamp("ms", "Europe/Paris"))),
}


@pytest.mark.parametrize("max_rows", ["all", 700])
@pytest.mark.parametrize(("plain", "stored"), SAME.values(), ids=SAME)
def test_storage_does_not_change_the_result(plain, stored, max_rows):
    expected, found = (
        mi_mcar(pd.DataFrame({"v": HOLED, "cause": each}), max_rows=max_rows)
        for each in (plain, stored)
    )
    assert found.findings[0].related_to == ("cause",)
    if max_rows == "all":
        assert np.log(found.p_value) == pytest.approx(np.log(expected.p_value))


@pytest.mark.parametrize("stored", [each for _, each in SAME.values()], ids=SAME)
def test_every_type_can_be_the_target(stored):
    result = mi_us(pd.DataFrame({"v": HOLED, "y": stored}), "y")
    assert result.findings[0].column == "v"


def test_the_last_possible_date_is_a_date():
    until = DAY.dt.date.mask(STEP >= 25, datetime.date(9999, 12, 31))
    description = mi_mcar(pd.DataFrame({"v": HOLED, "until": until})).findings[0].description
    assert "9999-12-31" in description


def test_a_whole_number_too_large_for_a_float_is_the_largest():
    amounts = np.arange(200.0)
    table = pd.DataFrame({"amount": amounts, "note": np.where(amounts < 150, amounts % 7, np.nan)})
    huge = table.assign(amount=pd.Series([*range(199), 10**400], dtype=object))
    assert mi_mcar(huge).p_value == mi_mcar(table).p_value < 0.01
