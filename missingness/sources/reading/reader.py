"""Reading some columns of a source, with their clear placeholders as holes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd

from missingness.columns.clocks import in_zone
from missingness.columns.encoding import encode, find_holes
from missingness.columns.holes import Declared
from missingness.columns.matching import is_among
from missingness.columns.placeholders import Suspect, find_placeholders
from missingness.columns.roles import with_role
from missingness.model.notes import Note
from missingness.model.plain import Name, to_json
from missingness.model.table import Column
from missingness.options import ReadOptions
from missingness.parallel import map_threads
from missingness.sources.reading.checking import checked_sample
from missingness.sources.source import OutlierTest, Sample, Source

Suspects = dict[Name, list[Suspect]]
# Words may hide the numbers among which a code lies.
MOST_PASSES = 2


class Reader:
    """The `columns`, read from a `sample`. Its holes include the `counted` placeholders."""

    def __init__(self, source: Source, names: Sequence[Name], settings: ReadOptions) -> None:
        self._source, self._names, self._settings = source, names, settings
        self.counted: Suspects = {}
        self.doubted: Suspects = {}
        self.sample = self.sampled(settings.max_rows)
        self.columns = self._encoded(names)
        for _ in range(MOST_PASSES):
            if not (changed := self._find()):
                break
            if self.sample.census is not None or settings.target in changed:
                # The source must count them, and keep more of those that are rare.
                self.sample, changed = self.sampled(settings.max_rows), list(names)
            self.columns |= self._encoded(changed)

    @property
    def rows(self) -> int:
        return len(self.sample.frame) if self.sample.census is None else self.sample.census.rows

    def notes(self) -> list[Note]:
        option = _option(self._settings.not_missing_of, self._names, self.counted)
        sightings = _sightings(self.counted)
        return [Note("counted", sightings=sightings, not_missing=option)] if sightings else []

    def warnings(self) -> list[Note]:
        if not self.doubted:
            return []
        options = {
            "missing_values": _option(self._settings.missing_values_of, self._names, self.doubted),
            "not_missing": _option(self._settings.not_missing_of, self._names, self.doubted),
        }
        sightings = _sightings(self.doubted)
        return [Note("doubted", sightings=sightings, outcome=Note("no_outcome"), **options)]

    def _find(self) -> list[Name]:
        """Look for placeholders, and name the columns that have clear ones."""
        kept = {name: self._settings.not_missing_of(name) for name in self._names}
        searched = [column for name, column in self.columns.items() if kept[name] != "all"]
        self.doubted, changed = {}, []
        for name, suspects in find_placeholders(searched).items():
            for each in suspects:
                if not is_among(each.value, kept[name]):
                    found = self.counted if each.is_clear else self.doubted
                    found.setdefault(name, []).append(self._in_whole(each, self.columns[name]))
                    changed += [name] * each.is_clear
        return [*dict.fromkeys(changed)]

    def _in_whole(self, suspect: Suspect, column: Column) -> Suspect:
        """With its count in the whole table, which a sample can only estimate."""
        values = self.rows - (0 if column.name == self._settings.target else column.holes)
        return replace(suspect, count=round(suspect.count * values / column.filled))

    def declared(self, name: Name) -> tuple[Any, ...]:
        """A declared time also means that time in `timezone`, whatever zone a source has kept."""
        values, zone = self._settings.missing_values_of(name), self._settings.timezone
        values = (*values, *(each.value for each in self.counted.get(name, ())))
        return (
            (*values, *Declared(values).moments_in(ZoneInfo(zone))) if values and zone else values
        )

    def sampled(self, max_rows: int | str) -> Sample:
        source, reading = self._source, self._reading().but(max_rows=max_rows)

        def key(target: Name | None) -> object:
            options = reading.missing_values, max_rows, reading.random_state, reading.group, target
            return repr((self._names, options))

        # A target that has no holes changes nothing in a sample.
        if source.memo is not None and reading.target is not None and key(None) in source.memo:
            sample: Sample = source.memo[key(None)]
            place = list(self._names).index(reading.target)
            lost = find_holes(sample.frame.iloc[:, place], self.declared(reading.target)).any()
            if not (lost or (sample.census and sample.census.holes[reading.target])):
                return sample
        read = partial(checked_sample, source, self._names, reading)
        sample = source.remembered(key(reading.target), read)
        return sample if sample.without_target else source.remembered(key(None), lambda: sample)

    def outliers(self, by: Name, hourly: bool, test: OutlierTest) -> pd.DataFrame:
        earlier: list[tuple[OutlierTest, pd.DataFrame]]
        earlier = self._source.remembered((id(self.sample), by), list)
        for theirs, found in earlier:
            if (own := test.among(found, theirs)) is not None:
                return own
        earlier.append((test, found := self._source.outliers(by, hourly, test, self._reading())))
        return found

    def is_tested(self, name: Name) -> bool:
        return self._settings.columns is None or name in self._settings.columns

    def _reading(self) -> ReadOptions:
        declared = {name: values for name in self._names if (values := self.declared(name))}
        return self._settings.but(missing_values=declared)

    def _encoded(self, names: Sequence[Name]) -> dict[Name, Column]:
        sample, settings = self.sample, self._settings
        values = dict(zip(self._names, (each for _, each in sample.frame.items()), strict=True))

        def read(name: Name) -> Column:
            key = id(sample), name, repr(declared := self.declared(name))
            column = self._source.remembered(key, partial(encode, name, values[name], declared))
            path, place = self._source.layout.path(name), self._source.place_of(name)
            column = replace(column, stored=replace(column.stored, path=path, place=place))
            zone = settings.timezone or ("UTC" if name in sample.zoneless else None)
            column = with_role(in_zone(column, zone), self.rows, settings)
            if name == settings.target:
                return replace(column, holes=sample.without_target)
            if sample.census is None:
                return column
            return replace(
                column,
                holes=sample.census.holes[name],
                keep_missing=sample.plan.missing.get(name, sample.plan.keep),
                keep_filled=sample.plan.filled.get(name, sample.plan.keep),
            )

        return dict(zip(names, map_threads(read, names, len(sample.frame)), strict=True))


def values_in(found: Suspects) -> dict[Name, list[Any]]:
    return {name: [each.value for each in suspects] for name, suspects in found.items()}


def _sightings(found: Suspects) -> list[Note]:
    return [
        Note("sighting", name=name, value=each.value, count=each.count)
        for name, suspects in found.items()
        for each in suspects
    ]


def _option(own: Any, names: Iterable[Name], found: Suspects) -> Mapping[Name, Any]:
    """An option's values by column, with the suspects added."""
    added = values_in(found)
    lists = {n: "all" if own(n) == "all" else [*own(n), *added.get(n, ())] for n in names}
    return {name: to_json(values) for name, values in lists.items() if values}
