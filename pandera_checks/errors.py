"""Giving Pandera's error its own result, and the rows at fault as its failure cases.

The check itself returns a plain False. Pandera would drop the rows that a check returns, and pass.
"""

from typing import Any

import narwhals as nw
import pandas as pd
from pandera.errors import SchemaError, SchemaErrors

from missingness.adapting import around
from missingness.sources.opening import is_a
from missingness.sources.rows import columns_at_fault


def extend_errors(kind: Any) -> None:
    @around(SchemaError, "__init__")
    def extended(build: Any, error: Any, *args: Any, **kwargs: Any) -> None:
        build(error, *args, **kwargs)
        if isinstance(error.check, kind):
            error.check = error.check.as_it_ended()
            if error.failure_cases is False and error.check.result is not None:
                _add_rows(error)

    @around(SchemaErrors, "__init__")
    def indexed(build: Any, errors: Any, *args: Any, **kwargs: Any) -> None:
        """The narwhals back end leaves out the index of a pandas frame's failure cases."""
        build(errors, *args, **kwargs)
        for error in errors.schema_errors:
            own, every = error.failure_cases, errors.failure_cases
            if isinstance(error.check, kind) and isinstance(own, pd.DataFrame):
                its = every["check_number"].eq(error.check_index) & every["index"].isna()
                if (its := its & every["check"].eq(error.check.error)).sum() == len(own):
                    errors.failure_cases = every = every.astype(dict.fromkeys(own, object))
                    every.loc[its, own.columns] = own.to_numpy(dtype=object)


def _add_rows(error: Any) -> None:
    """Each case is the name of the column at fault, since the row's own value is missing."""
    frame, most = nw.to_native(error.data, pass_through=True), error.check.n_failure_cases
    is_polars = is_a(frame, "polars", "DataFrame", "LazyFrame")
    if most == 0 or not (is_polars or isinstance(frame, pd.DataFrame)):
        return
    blamed = columns_at_fault(error.check.result.at_fault, frame)
    if blamed.empty:
        return
    shown = blamed.iloc[:most]
    if is_polars:
        import polars as pl
        from pandera.constants import CHECK_OUTPUT_KEY

        error.failure_cases = pl.DataFrame({"failure_case": shown.tolist()})
        is_sound = ~pl.int_range(pl.len()).is_in(blamed.index.tolist())
        error.check_output = frame.lazy().select(is_sound.alias(CHECK_OUTPUT_KEY)).collect()
    else:
        index = frame.index[shown.index].to_flat_index()
        error.failure_cases = pd.DataFrame({"index": index, "failure_case": shown.to_numpy()})
