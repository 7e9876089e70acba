"""Each note that the source makes has a sentence, and gives the facts that the sentence needs."""

import ast
from pathlib import Path
from string import Formatter

import missingness
from missingness.wording.notes import TEMPLATES

SOURCES = [path.read_text() for path in Path(missingness.__file__).parent.rglob("*.py")]


def made_notes():
    calls = (n for text in SOURCES for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Call))
    for call in calls:
        if getattr(call.func, "id", "") == "Note" and isinstance(call.args[0], ast.Constant):
            yield call.args[0].value, {each.arg for each in call.keywords}


def test_every_note_has_its_facts():
    notes = list(made_notes())
    assert len(notes) > 80
    for kind, facts in notes:
        fields = {field for _, field, *_ in Formatter().parse(TEMPLATES[kind]) if field}
        needed = {field for field in fields if field.isidentifier()}
        assert None in facts or needed <= facts, kind


def test_every_sentence_is_used():
    assert [kind for kind in TEMPLATES if sum(s.count(f'"{kind}"') for s in SOURCES) < 2] == []
