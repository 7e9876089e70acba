"""A Dask frame is refused: Pandera would check it later, one partition at a time."""

import dask.dataframe as dd
import pandera.pandas as pa
import pytest
from pandera.errors import SchemaError
from pandera.typing.dask import DataFrame

from missingness import MissingnessError
from pandera_checks import missing_completely_at_random, validate

SCHEMA = pa.DataFrameSchema(checks=[missing_completely_at_random()])


class Customers(pa.DataFrameModel):
    age: int

    class Config:
        missing_completely_at_random = ()


@pa.check_types
def typed(frame: DataFrame[Customers]):
    return frame


def same(frame):
    return frame


CALLS = {
    "schema": SCHEMA.validate,
    "call": SCHEMA,
    "lazy": lambda frame: SCHEMA.validate(check_obj=frame, lazy=True, inplace=True),
    "model": Customers.validate,
    "check_input": pa.check_input(SCHEMA)(same),
    "check_output": pa.check_output(SCHEMA)(same),
    "check_io": pa.check_io(frame=SCHEMA)(same),
    "check_types": typed,
    "validate": lambda frame: validate(SCHEMA, frame),
    "dropping": lambda frame: validate(
        pa.DataFrameSchema(checks=SCHEMA.checks, drop_invalid_rows=True), frame
    ),
    "warning": pa.DataFrameSchema(checks=missing_completely_at_random(raise_warning=True)),
    "column": pa.DataFrameSchema({"income": pa.Column(checks=SCHEMA.checks)}),
}


@pytest.mark.parametrize("call", CALLS)
def test_every_call_refuses_and_names_the_fix(faulty, call):
    with pytest.raises(MissingnessError, match=r"frame\.compute\(\)"):
        CALLS[call](dd.from_pandas(faulty, npartitions=3))


def test_the_computed_frame_is_tested(faulty):
    with pytest.raises(SchemaError, match="MI-MCAR failed"):
        SCHEMA.validate(dd.from_pandas(faulty, npartitions=3).compute())


def test_other_schemas_still_take_a_dask_frame(faulty):
    schema = pa.DataFrameSchema({"age": pa.Column(int, pa.Check.lt(0))})
    later = schema.validate(dd.from_pandas(faulty, npartitions=3))
    with pytest.raises(SchemaError, match="less_than"):
        later.compute()
