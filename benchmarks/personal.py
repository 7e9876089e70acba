"""How many label columns of the real tables are withheld, though they identify nobody.

python -m benchmarks.personal

The list of those that do identify someone is model-labelled, from each table's own documentation.
"""

from benchmarks import real
from missingness.model.table import Kind
from missingness.options import McarOptions
from missingness.sources.reading.tables import read_table

PEOPLE = {
    ("bakeoff/challenges", "baker"),
    ("bakeoff/episodes_raw", "baker"),
    ("carData/MplsStops", "idNum"),
    ("dragracer/rpdr_contep", "contestant"),
    ("modeldata/hotel_rates", "agent"),
    ("plyr/baseball", "id"),
    ("Stat2Data/Titanic", "Name"),
    ("vcd/Baseball", "name1"),
    ("vcd/Baseball", "name2"),
}


def main() -> None:
    withheld = {
        (name, column.name): column.personal
        for name in real.names()
        for column in read_table(real.load(name).table, McarOptions())[0].columns
        if column.kind is Kind.CATEGORY
    }
    for kind, keys in (("someone", PEOPLE), ("nobody", withheld.keys() - PEOPLE)):
        print(f"identify {kind}: {sum(withheld[key] for key in keys)} of {len(keys)} are withheld")


if __name__ == "__main__":
    main()
