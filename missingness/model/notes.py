"""What a step has to say, as data. `wording.notes` has the sentence for each kind."""

from typing import Any

from missingness.errors import MissingnessError


class Note:
    """A fact may be another note, or a list of them."""

    def __init__(self, kind: str, /, **facts: Any) -> None:
        self.kind, self.facts = kind, facts


class Refusal(MissingnessError):
    """An engine cannot take its input. The public functions put `note` into words."""

    def __init__(self, note: Note) -> None:
        super().__init__(note)
        self.note = note
