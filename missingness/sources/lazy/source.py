"""A lazy frame as a source: its own engine counts and samples, and only the sample is fetched."""

import copy
import datetime
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import narwhals as nw
import pandas as pd
from narwhals.dtypes import DType

from missingness.columns.cells import Groups
from missingness.columns.holes import Declared
from missingness.columns.nested import stand_ins
from missingness.columns.periods import first_day
from missingness.columns.storage import to_series
from missingness.model.plain import Name
from missingness.options import ReadOptions
from missingness.sources.blocks import BUCKETS, has_blocks
from missingness.sources.lazy.holes import Zones, is_hole
from missingness.sources.source import (
    MOST_OUTLIERS,
    Census,
    OutlierTest,
    Plan,
    Sample,
    Source,
    Window,
    any_of,
    plan_sample,
)
from missingness.sources.tally import Tally, place_among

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
    session_zone: datetime.tzinfo | None = None
    hole_with: Callable[[Declared], nw.Expr] | None = None


class LazySource(Source):
    """What the engines share. Each supplies the few steps for which narwhals has no word."""

    def __init__(self, native: Any) -> None:
        self._native = native
        self._window: Window | None = None

    @abstractmethod
    def _select(self, columns: dict[str, Any], declared: dict[str, Declared]) -> Any:
        """The native frame with only these columns of its layout, each under its key.

        Declared durations become null here, since each engine has its own way to write one.
        """

    @abstractmethod
    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        """`native` with a 64-bit hash of these columns, which tells null from any value."""

    def _session_zone(self) -> str | None:
        """The zone in which the engine shows times, if it has one of its own."""
        return None

    def _count(self, query: Query, alias: str) -> Query:
        """How often each value of a column occurs, as "rows"."""
        return query.group_by(alias).agg(nw.len().alias("rows"))

    def _fetch(self, query: Query) -> Any:
        """The rows as an Arrow table."""
        return query.collect(backend="pyarrow").to_native()

    def sample(self, names: Sequence[Name], settings: ReadOptions) -> Sample:
        query, fields = self._open(names, settings)
        census, without_target = self._census(query, fields, settings)
        if settings.target is not None:
            query = query.filter(~fields[settings.target].hole)
        zoneless = frozenset(name for name, field in fields.items() if field.session_zone)
        if settings.max_rows == "all" or census.rows <= settings.max_rows:
            frame = _to_pandas(self._fetch(query), fields)
            return Sample(frame, without_target=without_target, zoneless=zoneless)
        if settings.group is not None:
            largest = self._largest_unit(query, fields[settings.group])
            census = replace(census, largest_unit=largest)
        plan = plan_sample(census, settings.max_rows)
        # On nulls, NaN and blanks these engines agree with Python, and need no check.
        doubted = fields if settings.missing_values else {}
        flags = {f"{field.alias}_hole": field.hole.cast(nw.Int8) for field in doubted.values()}
        drawn = self._draw(query, fields, plan, settings)
        rows = self._fetch(drawn.with_columns(**flags) if flags else drawn)
        counted = {name: rows[key].to_numpy() > 0 for name, key in zip(doubted, flags, strict=True)}
        frame, draws = _to_pandas(rows, fields), rows["draw"].to_numpy()
        return Sample(frame, census, plan, draws, without_target, counted, zoneless)

    def count(self, tally: Tally) -> list[Groups]:
        query, fields = self._open(tally.names, ReadOptions().but(missing_values=tally.declared))
        schema = query.collect_schema()

        def hole(name: Name, declared: Sequence[Any]) -> nw.Expr:
            field = fields[name]
            return field.hole_with(Declared(declared)) if field.hole_with else field.hole

        def key(name: Name, edges: Sequence[Any]) -> nw.Expr:
            value, dtype = _comparable(query, fields[name]), schema[fields[name].alias]

            def choose(edge: Any, below: nw.Expr, above: nw.Expr) -> nw.Expr:
                return nw.when(value < _point(edge, dtype)).then(below).otherwise(above)

            found = place_among(edges, choose, nw.lit) if edges else nw.col(fields[name].alias)
            return nw.when(~fields[name].hole).then(found)

        period = nw.lit(0) if tally.time is None else key(tally.time, tally.edges)
        cells = [key(x.column, x.cuts).cast(nw.String) for x in tally.axes if x.column is not None]
        keys = {f"cell{at}": each for at, each in enumerate([nw.lit("-1"), *cells])}
        flags = {f"mark{at}": x.cast(nw.Int64) for at, x in enumerate(tally.flags(hole))}
        rows = query.with_columns(period=period, **keys, **flags)
        parts = [
            rows.group_by("period", cell)
            .agg(*(nw.col(each).sum() for each in flags), rows=nw.len())
            .select(nw.lit(at).alias("axis"), "period", nw.col(cell).alias("cell"), "rows", *flags)
            for at, cell in enumerate(keys)
            if at or not cells
        ]
        found = self._fetch(nw.concat(parts))
        return tally.groups_in(pd.DataFrame(dict(enumerate(map(to_series, found.columns)))))

    def peek(self, parts: Sequence[tuple[Any, int]], names: Sequence[Name], seed: int) -> Sample:
        drawn = []
        for part, most in parts:
            query, fields = part._open(names, ReadOptions())
            aliases = [field.alias for field in fields.values()]
            query = query.with_columns(seed=nw.lit(seed % 2**63, nw.Int64))
            drawn.append(self._with_hash(query, ["seed", *aliases], "key").sort("key").head(most))
        zoneless = frozenset(name for name, field in fields.items() if field.session_zone)
        return Sample(_to_pandas(self._fetch(nw.concat(drawn)), fields), zoneless=zoneless)

    def outliers(
        self, by: Name, hourly: bool, test: OutlierTest, settings: ReadOptions
    ) -> pd.DataFrame:
        query, fields = self._open([*dict.fromkeys([by, *test.rates])], settings)
        value, lost = nw.col(fields[by].alias), [f"lost{at}" for at in range(len(test.rates))]
        flags = (
            fields[name].hole.cast(nw.Int64).alias(x)
            for name, x in zip(test.rates, lost, strict=True)
        )
        is_time = hourly and query.collect_schema()[fields[by].alias] != nw.String
        key = value.dt.truncate("1h") if is_time else value.str.slice(0, 13) if hourly else value
        rows = query.filter(~fields[by].hole).select(*flags, key=key, value=value)
        ends = {"low": nw.col("value").min(), "high": nw.col("value").max()}
        counted = rows.group_by("key").agg(nw.col(*lost).sum(), rows=nw.len(), **ends)
        numbers = [nw.col(each).cast(nw.Float64) for each in ("rows", *lost)]
        chosen = counted.filter(test(numbers[0], numbers[1:])).sort("rows", "key", descending=True)
        found = self._fetch(chosen.head(MOST_OUTLIERS))
        return pd.DataFrame(
            {at: to_series(found[x]) for at, x in enumerate([*ends, "rows", *lost])}
        )

    def greatest(self, name: Name, count: int) -> list[Any]:
        query, fields = self._open([name], ReadOptions())
        known, alias = query.filter(~fields[name].hole), fields[name].alias
        if abs(count) == 1:
            chosen = known.select(nw.col(alias).max() if count > 0 else nw.col(alias).min())
        else:
            chosen = self._count(known, alias).sort(alias, descending=True).head(count)
        return list(_to_pandas(self._fetch(chosen), fields)[0].dropna())

    def is_zoneless(self, name: Name) -> bool:
        return self._open([name], ReadOptions())[1][name].session_zone is not None

    def within(self, window: Window) -> Source:
        part = copy.copy(self)
        part._window, part.memo = window, None
        return part

    def _open(
        self, names: Sequence[Name], settings: ReadOptions
    ) -> tuple[Query, dict[Name, _Field]]:
        stored = self.layout.by_name
        if self._window and self._window.name not in names:
            query, fields = self._open([*names, self._window.name], settings)
            return query, {name: fields[name] for name in names}
        aliases = {f"c{place}": name for place, name in enumerate(names)}
        declared = {
            key: Declared(settings.missing_values_of(name)) for key, name in aliases.items()
        }
        if self._window and self._window.holes:
            declared[f"c{[*names].index(self._window.name)}"] = self._window.holes
        native = self._select({key: stored[name] for key, name in aliases.items()}, declared)
        query = nw.from_native(native)
        schema = query.collect_schema()
        own_zones = {key: getattr(dtype, "time_zone", None) for key, dtype in schema.items()}
        session = self._session_zone() if any(own_zones.values()) else None
        columns, fields, by_row = [], {}, query.implementation.is_spark_like()
        for alias, name in aliases.items():
            column, dtype, own = nw.col(alias), schema[alias], own_zones[alias]
            if _is_opaque(dtype):
                columns.append(column.is_null())
                fields[name] = _Field(alias, nw.col(alias), opaque=True)
                continue
            if dtype in (nw.Categorical, nw.Enum, nw.Int128, nw.UInt128):
                column, dtype = column.cast(nw.String), nw.String()
            is_zoneless = session is not None and own in ("UTC", session)
            shown = _zone(own and (session or own))
            zones: Zones = (shown, shown if is_zoneless else _zone(own))
            hole = partial(is_hole, alias, dtype, zones=zones, by_row=by_row)
            columns.append(column)
            fields[name] = _Field(
                alias, hole(declared[alias]), False, shown if is_zoneless else None, hole
            )
        query = query.select(columns)
        return self._in_window(query, fields), fields

    def _in_window(self, query: Query, fields: dict[Name, _Field]) -> Query:
        if self._window is None:
            return query
        window, field = self._window, fields[self._window.name]
        dtype = query.collect_schema()[field.alias]
        time = _comparable(query, field)

        def between(low: Any, high: Any) -> nw.Expr:
            if low is None or high is None:
                return time < _point(high, dtype) if low is None else time >= _point(low, dtype)
            return between(low, None) & between(None, high)

        tests = [between(*each) for each in window.spans]
        tests += [time == _point(each, dtype) for each in window.values]
        tests += [field.hole] * (window.holes is not None)
        return query.filter(any_of(tests)) if tests else query.head(0)

    def _census(
        self, query: Query, fields: dict[Name, _Field], settings: ReadOptions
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
        self, query: Query, fields: dict[Name, _Field], plan: Plan, settings: ReadOptions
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
            copies = rows.with_columns(copy=number.cast(nw.Int64))
            hashed = self._with_hash(copies, ["row_key", "copy"], "copy_key")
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
        buckets = query.select(bucket=(nw.col("row_key") % BUCKETS + BUCKETS) % BUCKETS)
        counts = self._fetch(self._count(buckets, "bucket"))["rows"].to_numpy().astype(float)
        if not has_blocks(counts):
            return []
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


def _comparable(query: Query, field: _Field) -> nw.Expr:
    """polars compares times only within one zone."""
    is_zoned = getattr(query.collect_schema()[field.alias], "time_zone", None)
    column = nw.col(field.alias)
    is_moved = is_zoned and query.implementation.is_polars()
    return column.dt.convert_time_zone("UTC") if is_moved else column


def _point(value: Any, dtype: DType) -> nw.Expr:
    """A value to compare with a column of that type."""
    if dtype == nw.String:
        return nw.lit(str(value))
    if dtype == nw.Date and isinstance(value, datetime.datetime):
        return nw.lit(first_day(value))
    return nw.lit(value.astimezone(datetime.UTC) if getattr(value, "tzinfo", None) else value)


def _uniform(key: str) -> nw.Expr:
    return (nw.col(key) % DRAW_STEPS).abs().cast(nw.Float64) * (1 / DRAW_STEPS)


def _zone(name: str | None) -> datetime.tzinfo:
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", name or ""):
        ahead = datetime.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return datetime.timezone(ahead if offset[1] == "+" else -ahead)
    try:
        return ZoneInfo(name or "UTC")
    except KeyError:
        # Java has short names of its own, such as PST.
        return datetime.UTC


def _to_pandas(rows: Any, fields: dict[Name, _Field]) -> pd.DataFrame:
    def read(field: _Field) -> "pd.Series[Any]":
        values = (stand_ins if field.opaque else to_series)(rows[field.alias])
        if field.session_zone is None:
            return values
        return pd.to_datetime(values, utc=True).dt.tz_convert(field.session_zone)

    return pd.DataFrame(dict(enumerate(map(read, fields.values()))), copy=False)
