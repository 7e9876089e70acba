import bz2
import datetime
import gzip
import io
import lzma
import sys
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from missingness import MissingnessError
from missingness.cli.loading import load
from missingness.columns.encoding import encode

FRAME = pd.DataFrame(
    {
        "Größe": [1.5, None, 2.25] * 10,
        "town": ["Zürich", "Genève", None] * 10,
        "count": range(30),
        "ok": [True, False, True] * 10,
        "day": pd.date_range("2024-01-25", periods=30),
    }
)
CSV = FRAME.to_csv(index=False)


def workbook(**sheets):
    held = io.BytesIO()
    with pd.ExcelWriter(held, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
            writer.sheets[name]["A1"] = "A title"
    return held.getvalue()


def archive(*names):
    held = io.BytesIO()
    with zipfile.ZipFile(held, "w") as files:
        for name in names:
            files.writestr(name, CSV)
    return held.getvalue()


def tarball():
    held, member = io.BytesIO(), tarfile.TarInfo("table.csv")
    member.size = len(CSV.encode())
    with tarfile.open(fileobj=held, mode="w:gz") as files:
        files.addfile(member, io.BytesIO(CSV.encode()))
    return held.getvalue()


def as_json(**options):
    return FRAME.to_json(orient="records", date_format="iso", **options)


SAVED = {
    **{
        name: lambda name=name: CSV.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")
    },
    **{each.__name__: lambda each=each: each.compress(CSV.encode()) for each in (gzip, bz2, lzma)},
    **{f"bz2 -{n}": lambda n=n: bz2.compress(CSV.encode(), n) for n in (1, 5)},
    **{name: lambda name=name: pa.compress(CSV.encode(), name, True) for name in ("zstd", "lz4")},
    "gzip -0": lambda: gzip.compress(CSV.encode(), 0),
    "lzma -0": lambda: lzma.compress(CSV.encode(), lzma.FORMAT_ALONE, preset=0),
    "packed twice": lambda: bz2.compress(gzip.compress(CSV.encode())),
    "tar.gz": tarball,
    "Hive's separator": lambda: CSV.replace(",", "\x01"),
    "zip": lambda: archive("table.csv"),
    "Parquet": FRAME.to_parquet,
    "Parquet with an index": FRAME.set_index("day").to_parquet,
    "Excel": lambda: workbook(notes=FRAME.head(1), data=FRAME),
    "JSON Lines": lambda: as_json(lines=True),
    "JSON array": lambda: as_json(indent=2),
}


@pytest.mark.parametrize("saved", SAVED)
def test_every_format_gives_the_engines_the_same_table(read, saved):
    frame = read(SAVED[saved]()).frame
    assert set(frame) == set(FRAME)
    for name in FRAME:
        got, wanted = encode(name, frame[name]), encode(name, FRAME[name])
        assert got.kind == wanted.kind
        assert np.array_equal(got.codes, wanted.codes)
        assert np.array_equal(got.levels, wanted.levels)


@pytest.mark.parametrize(
    ("town", "encoding"),
    [("Москва", "cp1251"), ("Москва", "utf-8"), ("Łódź", "utf-8"), ("Côte", "cp1252")],
)
def test_letters_survive(read, town, encoding):
    assert (
        read(
            CSV.replace("Größe", "x").replace("Zürich", town).replace("è", "e").encode(encoding)
        ).frame.town[0]
        == town
    )


@pytest.mark.parametrize("town", ["Łódź", "Москва", "東京", "é", "+ADw-", "\U0001f600"])
@pytest.mark.parametrize("rows", [0, 40_000])
def test_valid_utf_8_is_never_misread(read, town, rows):
    loaded = read("n,town\n" + "1,Bern\n" * rows + f"2,{town}\n")
    assert loaded.frame.town[rows] == town and not loaded.notes


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp932", "都市 状態 名古屋 キャンセル"),
        ("gbk", "城市 状态 北京 已取消"),
        ("cp949", "도시 상태 서울 결제완료"),
        ("latin-1", "Straße Größe Köln groß"),
    ],
)
def test_a_table_in_a_code_page(read, values, encoding, words):
    first, second, town, state = words.split()
    loaded = read((f"{first},{second}\n" + f"{town},{state}\n" * 30).encode(encoding))
    assert values(loaded) == {first: [town] * 30, second: [state] * 30}


def test_the_encoding_can_be_stated(read):
    assert read("town,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250").frame.town[0] == "Łódź"
    with pytest.raises(MissingnessError, match="--encoding utf-9"):
        read(CSV, encoding="utf-9")


def test_the_sheet_is_named_and_can_be_chosen(read):
    book = workbook(old=FRAME.head(3), new=FRAME)
    assert "'new'" in read(book).notes[0] and "'old'" in read(book).notes[0]
    assert len(read(book, sheet="old").frame) == 3
    with pytest.raises(MissingnessError, match="Did you mean 'new'"):
        read(book, sheet="New")


def test_merged_cells_and_uncalculated_formulas_make_no_unseen_holes(read, values):
    held = io.BytesIO()
    frame = pd.DataFrame({"shop": list("aab"), "till": [1, 2, 1], "sum": [5, "=1+1", 7]})
    frame.set_index(["shop", "till"]).to_excel(held, engine="openpyxl")
    loaded = read(held.getvalue())
    assert values(loaded)["shop"] == ["a", "a", "b"]
    assert "formulas" in loaded.notes[0]


def test_json_records_may_lack_keys_and_hold_documents(read, values):
    loaded = read('{"a": 1, "tags": ["x"]}\n\n{"a": "?"}\n{"tags": {"k": 1}, "a": 2.5}\n')
    assert values(loaded)["a"] == [1, None, 2.5]
    assert values(loaded)["tags"] == [["x"], None, {"k": 1}]


def test_nested_fields_are_read_as_other_cells_are(read, values):
    orders = ['{"n": "1,234.5"}', '{"n": "NA"}', "{}", "null"]
    loaded = read("".join(f'{{"order": {each}, "order.n": 7}}\n' for each in orders))
    assert values(loaded)["order.n (2)"] == [1234.5, None, None, None]
    assert values(loaded)["order.n"] == [7] * 4


def test_half_an_emoji_stays_as_it_is_written(read, values):
    line = r'{"k\ud83d": "a\uDE00", "b": {"\ud83d": "\ud83d\ude00"}, "c": "\\ud83d[[["}' + "\n"
    found = values(read(line * 40))
    assert found[r"k\ud83d"][0] == r"a\uDE00" and found["c"][0] == r"\ud83d[[["
    assert found[r"b.\ud83d"][0] == "\U0001f600"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: gzip.compress(CSV.encode())[:-20], "cut short"),
        (lambda: pa.compress(CSV.encode(), "zstd", True)[:-20], "cut short"),
        (lambda: FRAME.to_parquet()[:-20], "not a whole Parquet file"),
        (lambda: workbook(data=FRAME)[:-200], "damaged"),
        (lambda: archive("a.csv", "b.csv"), "archive of 2 files"),
        (lambda: '{"a": 1}\n{"a": \n', "Line 3 is not JSON"),
        (lambda: '[{"a": 1},\n{"a": 2},', "not closed"),
        (lambda: '{"data": [{"a": 1}]}', "one JSON document"),
        (lambda: '{"a":' * 101 + "1" + "}" * 101, "limit of 100 levels"),
        (lambda: '{"a": 1}\n{"a": ' + "[" * 100_000, "limit of 100 levels"),
        (lambda: "[" * 100_000 + "]" * 100_000, "limit of 100 levels"),
        (lambda: '{"a": ' + "1" * 5000 + "}", "number too long"),
        (lambda: "<!DOCTYPE html>\n<p>Sign in</p>\n", "HTML"),
        (lambda: np.random.default_rng(0).bytes(4000), "not a CSV"),
        (lambda: bytes(4000), "not a CSV"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(read, content, message):
    with pytest.raises(MissingnessError, match=message):
        read(content())


def test_one_accent_deep_in_a_windows_file(read):
    rows = "".join(f"{n},Bern\n" for n in range(5000))
    assert read(f"n,town\n{rows}1,Genève\n{rows}".encode("cp1252")).frame.town[5000] == "Genève"


@pytest.mark.parametrize("header", ["Größe;Gewicht", "année;coût", "Zürich;Bern", "año;niños"])
def test_a_windows_header_above_nothing_but_numbers(read, header):
    rows = "".join(f"{n};{n * 3}\r\n" for n in range(300))
    assert list(read(f"{header}\r\n{rows}".encode("cp1252")).frame) == header.split(";")


def survey():
    return pd.DataFrame({"site": ["a", "b", "a"], "age": [30.0, None, 41.5]})


def test_a_stata_file_keeps_its_labels_and_holes(tmp_path):
    table = survey().astype({"site": "category"})
    for version in (114, 118):
        table.to_stata(tmp_path / "t", write_index=False, version=version)
        assert opened(tmp_path / "t").astype({"site": str}).equals(survey())


@pytest.mark.spss
@pytest.mark.parametrize(
    ("writer", "options"), [("sav", {}), ("xport", {"file_format_version": 5})]
)
def test_spss_and_sas_files(tmp_path, pyreadstat, writer, options):
    getattr(pyreadstat, f"write_{writer}")(survey(), str(tmp_path / "t"), **options)
    assert opened(tmp_path / "t").astype({"site": str}).equals(survey())


@pytest.fixture
def pyreadstat():
    return pytest.importorskip("pyreadstat", reason="the spss extra is not installed")


@pytest.mark.spss
@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_keeps_its_zeros_and_times(tmp_path, pyreadstat, values, read, version):
    table = {
        "flag": [0.0, 1.0],
        "day": [datetime.date(2025, 3, 20), None],
        "at": [datetime.datetime(2015, 3, 20, 9, 30), None],
    }
    pyreadstat.write_xport(pd.DataFrame(table), str(tmp_path / "t"), file_format_version=version)
    assert values(read((tmp_path / "t").read_bytes())) == table


@pytest.mark.spss
@pytest.mark.parametrize(
    ("written", "stated"), [("utf-8", None), ("latin-1", None), ("latin-1", "latin-1")]
)
def test_a_transport_file_keeps_its_letters(tmp_path, pyreadstat, values, read, written, stated):
    pyreadstat.write_xport(pd.DataFrame({"site": ["North", "South"]}), str(tmp_path / "t"))
    data = (tmp_path / "t").read_bytes().replace(b"South", "Süd".encode(written).ljust(5))
    assert values(read(data, encoding=stated)) == {"site": ["North", "Süd"]}


@pytest.mark.parametrize("program", ["stata", pytest.param("spss", marks=pytest.mark.spss)])
def test_labels_apply_if_every_value_has_one_or_they_mean_missing(
    request, tmp_path, values, read, program
):
    columns = {
        "region": ([1, 2, None], {1: "North", 2: "Süd"}, ["North", "Süd", None]),
        "twice": ([0, 1, 2], {0: "a", 1: "a", 2: "b"}, ["a", "a", "b"]),
        "age": ([30, 99, None], {99: "99 or older"}, [30, 99, None]),
        "children": ([0, 1, 2], {0: "None"}, [0, 1, 2]),
        "pay": ([-9, 5, 99], {-9: "Refused", 99: "99 or more"}, ["Refused", 5, 99]),
    }
    codes, labels, wanted = ({x: each[at] for x, each in columns.items()} for at in range(3))
    table, path = pd.DataFrame(codes), tmp_path / "t"
    if program == "stata":
        table.to_stata(path, write_index=False, value_labels=labels, version=118)
    else:
        write = request.getfixturevalue("pyreadstat").write_sav
        write(table, str(path), variable_value_labels=labels)
    assert values(read(path.read_bytes())) == wanted


@pytest.mark.parametrize("start", [b"HEADER RECORD*******LIB", bytes(12) + b"\xc2\xea\x81\x60"])
def test_a_sas_file_names_the_extra_that_reads_it(read, monkeypatch, start):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(MissingnessError, match=r"pip install .*\[spss\]"):
        read(start)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (gzip.compress(b"X\n\0\0\0\3\0\4\3\1", mtime=0), "a file of R"),
        (b"MATLAB 5.0 MAT-file", "a file of MATLAB"),
        (b"<stata_dta><header>", "cannot be opened as a file of Stata"),
    ],
)
def test_another_program_or_a_damaged_file_is_named(tmp_path, start, message):
    (tmp_path / "t").write_bytes(start)
    with pytest.raises(MissingnessError, match=message):
        opened(tmp_path / "t")


def opened(path):
    return load(str(path), {}).file.frame
