"""A lazy frame as a source: its own engine counts and samples, and only the sample is fetched."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import pandas as pd
from narwhals.dtypes import DType

from missingness.settings import Name, Settings
from missingness.sources.encoding import find_holes
from missingness.sources.frames_holes import is_hole
from missingness.sources.nested import stand_ins
from missingness.sources.source import Census, Plan, Sample, Source, plan_sample
from missingness.sources.storage import to_series

Query = nw.LazyFrame[Any]
DRAW_STEPS = 2**52
# The most hashes that an engine takes in a filter with ease.
LONGEST_LIST = 2_000


@dataclass(frozen=True)
class _Field:
    """A column in a query. It goes by an alias, since engines read dots and stars in a name."""

    alias: str
    hole: nw.Expr
    opaque: bool


class LazySource(Source):
    """What the engines share. Each supplies the few steps for which narwhals has no word."""

    def __init__(self, native: Any) -> None:
        self._native = native

    @abstractmethod
    def _select(self, columns: dict[str, Any]) -> Any:
        """The native frame with only these columns of its layout, each under its key."""

    @abstractmethod
    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        """`native` with a 64-bit hash of these columns, which tells null from any value."""

    def _count(self, query: Query, alias: str) -> Query:
        """How often each value of a column occurs, as "rows"."""
        return query.group_by(alias).agg(nw.len().alias("rows"))

    def _fetch(self, query: Query) -> Any:
        """The rows as an Arrow table."""
        return query.collect(backend="pyarrow").to_native()

    def sample(self, names: Sequence[Name], settings: Settings) -> Sample:
        query, fields = self._open(names, settings)
        census, without_target = self._census(query, fields, settings)
        if settings.target is not None:
            query = query.filter(~fields[settings.target].hole)
        if settings.max_rows == "all" or census.rows <= settings.max_rows:
            sample = Sample(_to_pandas(self._fetch(query), fields), without_target=without_target)
        else:
            if settings.group is not None:
                largest = self._largest_unit(query, fields[settings.group])
                census = replace(census, largest_unit=largest)
            plan = plan_sample(census, settings.max_rows)
            rows = self._fetch(self._draw(query, fields, plan, settings))
            draws = rows["draw"].to_numpy()
            sample = Sample(_to_pandas(rows, fields), census, plan, draws, without_target)
        return _with_known_target(sample, names, settings)

    def _open(self, names: Sequence[Name], settings: Settings) -> tuple[Query, dict[Name, _Field]]:
        stored = dict(self.layout.columns)
        aliases = {name: f"c{place}" for place, name in enumerate(names)}
        query = nw.from_native(self._select({aliases[name]: stored[name] for name in names}))
        schema = query.collect_schema()
        columns, fields = [], {}
        for name, alias in aliases.items():
            column, dtype = nw.col(alias), schema[alias]
            opaque = _is_opaque(dtype)
            if opaque:
                column = column.is_null()
            elif dtype in (nw.Categorical, nw.Enum, nw.Int128, nw.UInt128):
                column, dtype = column.cast(nw.String), nw.String()
            hole = (
                nw.col(alias) if opaque else is_hole(alias, dtype, settings.missing_values_of(name))
            )
            columns.append(column)
            fields[name] = _Field(alias, hole, opaque)
        return query.select(columns), fields

    def _census(
        self, query: Query, fields: dict[Name, _Field], settings: Settings
    ) -> tuple[Census, int]:
        """The counts, and the number of rows with no target, in one pass."""
        flags = query.select(field.hole.alias(field.alias) for field in fields.values())
        target = None if settings.target is None else fields[settings.target]
        sums = []
        for field in fields.values():
            counted = nw.col(field.alias)
            if target is not None and field is not target:
                counted = counted & ~nw.col(target.alias)
            sums.append(counted.cast(nw.Int64).sum().alias(field.alias))
        (counts,) = self._fetch(flags.select(*sums, rows=nw.len())).to_pylist()
        holes = {name: int(counts[field.alias] or 0) for name, field in fields.items()}
        without_target = 0
        if settings.target is not None:
            without_target, holes[settings.target] = holes[settings.target], 0
        return Census(counts["rows"] - without_target, holes), without_target

    def _largest_unit(self, query: Query, group: _Field) -> int:
        sizes = self._count(query.filter(~group.hole).select(group.alias), group.alias)
        return int(self._fetch(sizes.select(nw.col("rows").max()))["rows"][0].as_py() or 1)

    def _draw(
        self, query: Query, fields: dict[Name, _Field], plan: Plan, settings: Settings
    ) -> Query:
        """The rows that the plan keeps, each with its "draw"."""
        aliases = [field.alias for field in fields.values()]
        query = query.with_columns(seed=nw.lit(settings.random_state % 2**63, nw.Int64))
        query = self._with_hash(query, ["seed", *aliases], "row_key")
        draw = _uniform("copy_key")
        if settings.group is not None:
            group = fields[settings.group]
            query = self._with_hash(query, [group.alias, "seed"], "unit_key")
            unit = _uniform("unit_key")
            # As in `draw_with_units`.
            within = nw.when(unit < plan.keep_units).then(draw * plan.keep_units).otherwise(unit)
            draw = nw.when(group.hole).then(draw).otherwise(within)
        shares = [nw.lit(plan.keep)]
        shares += [nw.when(fields[name].hole).then(share) for name, share in plan.missing.items()]
        shares += [nw.when(~fields[name].hole).then(share) for name, share in plan.filled.items()]
        kept = nw.col("draw") < (nw.max_horizontal(shares) if len(shares) > 1 else plan.keep)

        def with_draw(rows: Query, number: nw.Expr) -> Query:
            numbered = rows.with_columns(copy=number.cast(nw.Int64))
            hashed = self._with_hash(numbered, ["row_key", "copy"], "copy_key")
            return hashed.with_columns(draw=draw).drop("copy", "copy_key")

        # Numbering identical rows moves them all, so first leave out the lone rows that are not
        # drawn. Finding the repeated ones moves their hashes only.
        repeated = self._repeated_keys(query)
        if repeated == []:
            return with_draw(query, nw.lit(1)).filter(kept).select(*aliases, "draw")
        if repeated is not None:
            query = with_draw(query, nw.lit(1))
            query = query.filter(kept | nw.col("row_key").is_in(repeated)).drop("draw")
        number = nw.col("seed").cum_count().over("row_key", order_by="row_key")
        return with_draw(query, number).filter(kept).select(*aliases, "draw")

    def _repeated_keys(self, query: Query) -> list[int] | None:
        """The hashes of the rows that occur more than once, or None if they are many."""
        repeats = self._count(query.select("row_key"), "row_key").filter(nw.col("rows") > 1)
        keys: list[int] = self._fetch(repeats.head(LONGEST_LIST + 1))["row_key"].to_pylist()
        return keys if len(keys) <= LONGEST_LIST else None

    def _with_hash(self, query: Query, columns: Sequence[str], alias: str) -> Query:
        hashed: Query = nw.from_native(self._hash(query.to_native(), columns, alias))
        return hashed


def _is_opaque(dtype: DType) -> bool:
    """Lists, documents and the like, of which only the holes are fetched."""
    plain = (nw.String, nw.Categorical, nw.Enum, nw.Boolean, nw.Binary)
    return not (dtype.is_numeric() or dtype.is_temporal() or dtype in plain)


def _uniform(key: str) -> nw.Expr:
    return (nw.col(key) % DRAW_STEPS).abs().cast(nw.Float64) * (1 / DRAW_STEPS)


def _to_pandas(rows: Any, fields: dict[Name, _Field]) -> pd.DataFrame:
    columns = [
        stand_ins(rows[field.alias]) if field.opaque else to_series(rows[field.alias])
        for field in fields.values()
    ]
    return pd.DataFrame(dict(enumerate(columns)), copy=False)


def _with_known_target(sample: Sample, names: Sequence[Name], settings: Settings) -> Sample:
    """Without the targets that are missing in a spelling which the engine did not know."""
    if settings.target is None:
        return sample
    values = sample.frame.iloc[:, list(names).index(settings.target)]
    missing = find_holes(values, settings.missing_values_of(settings.target))
    if not missing.any():
        return sample
    return replace(
        sample,
        frame=sample.frame[~missing],
        draws=None if sample.draws is None else sample.draws[~missing],
        without_target=sample.without_target + int(missing.sum()),
    )
