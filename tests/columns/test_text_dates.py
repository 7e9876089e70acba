"""Dates held as text are read by one reader, in a frame as in a file."""

import pandas as pd
import pytest

from missingness.columns.encoding import encode
from missingness.sources.files import Hints, Spelling, interpret, open_file

TIMES = pd.date_range("2023-01-03 01:00", periods=300, freq="29h")


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%Y %H:%M",
        "%d-%b-%Y %H:%M",
        "%B %d, %Y %H:%M",
        "%a %b %d %H:%M:%S %Y",
        "%a, %d %b %Y %H:%M:%S +0200",
        "%Y-%m-%dT%H",
    ],
)
def test_a_spelling_gives_the_same_clock_in_a_frame_and_in_a_file(spelling, tmp_path):
    frame = pd.DataFrame({"at": TIMES.strftime(spelling), "n": 1})
    frame.to_csv(tmp_path / "a.csv", index=False)
    loaded = interpret(open_file(str(tmp_path / "a.csv"), Hints()), Spelling()).frame
    for values in (frame["at"], loaded["at"]):
        assert pd.DatetimeIndex(encode("at", values).clock).tolist() == TIMES.tolist()
    with_a_stray = encode("at", pd.concat([frame["at"], pd.Series(["soon"])]))
    assert with_a_stray.levels.tolist() == ["soon", *frame["at"]]
