import pytest

from missingness.sources.files import Hints, Spelling, interpret, open_file


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file. Keywords go to the layout or the spelling."""

    def read(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        layout = {name: options.pop(name) for name in vars(Hints()) if name in options}
        return interpret(open_file(str(path), Hints(**layout)), Spelling(**options))

    return read


@pytest.fixture
def values():
    """A loaded file as a list for each column, with None for a hole."""
    return lambda loaded: {
        name: column.astype(object).where(column.notna(), None).tolist()
        for name, column in loaded.frame.items()
    }
