"""A Pandera check that runs one test, and reports its findings as the error."""

import copy
import threading
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from pandera.api.base.checks import CheckResult
from pandera.api.checks import Check

from missingness import MissingnessError, Result
from missingness.adapting import cause_of, refuse_estimators, run_check
from missingness.model.plain import to_json
from missingness.options import REFIT_OPTIONS, GateOptions
from missingness.sources.opening import open_source
from missingness.sources.source import Source
from pandera_checks import guards
from pandera_checks.errors import extend_errors
from pandera_checks.lazy_frames import guard_lazy_frames

LABELS = ("name", "title", "description", "error")
# Earlier releases of Pandera leave a renamed check out of YAML, and write none of its labels.
PANDERA_STORES_LABELS = hasattr(Check, "registry_name")


class _Latest(threading.local):
    """What a check found last, for each thread that shares its schema."""

    result: Result | None = None
    message: str | None = None


class _Reads(threading.local):
    """What the checks of one schema have read of the frame that it is validating."""

    frame: Any = None
    memo: dict[Any, Any] | None = None


_READS = _Reads()


class MissingnessCheck(Check):
    """One of the checks. Make it with the function of its name.

    Of Pandera's own options, `error` is put before the findings. `ignore_na` changes nothing, and
    is taken because `schema.to_script()` writes it.
    """

    def __init__(
        self,
        factory: Callable[..., "MissingnessCheck"],
        model: type[GateOptions],
        options: Mapping[str, Any],
        baseline: str | dict[str, Any] | None = None,
    ) -> None:
        chosen = dict(options)
        labels = {label: chosen.pop(label, None) for label in LABELS}
        ignore_na = chosen.pop("ignore_na", True)
        most = chosen.pop("n_failure_cases", None)
        if most is not None and (type(most) is not int or most < 0):
            raise MissingnessError(f"n_failure_cases must be a whole number, not {most!r}.")
        raise_warning = chosen.pop("raise_warning", None)
        if not isinstance(raise_warning, bool | None):
            raise MissingnessError(f"raise_warning must be True or False, not {raise_warning!r}.")
        settings = model.parse(chosen)
        self._test = model.test
        self._options: dict[str, Any] = {}
        self._latest: Any = _Latest()
        self._unstored = {}
        if not PANDERA_STORES_LABELS:
            self._unstored = {label: text for label, text in labels.items() if text is not None}
            labels["name"] = None
        super().__init__(
            factory,
            ignore_na=ignore_na,
            raise_warning=bool(raise_warning),
            n_failure_cases=most,
            **labels,
        )
        self._options = {
            option: value if option in REFIT_OPTIONS else getattr(settings, option)
            for option, value in chosen.items()
            if value is not None
        }
        if baseline is not None:
            self._options["baseline"] = baseline
        guard_lazy_frames(MissingnessCheck)

    @property
    def result(self) -> Result | None:
        """The result of this thread's latest validation, or None if the test did not finish."""
        result: Result | None = self._latest.result
        return result

    def __call__(self, check_obj: Any, column: str | None = None) -> CheckResult:
        latest = self._latest
        latest.result = latest.message = None
        schema = guards.calling_schema(self)
        guards.refuse_one_column(self.registry_name, check_obj, column)
        guards.warn_of_filled_holes(schema, self._options)
        try:
            source = self._opened(check_obj, schema)
            latest.result = result = run_check(self._test, source, self._options)
        except Exception as error:
            cause = cause_of(error, "pandera_checks")
            latest.message = self._labelled(f"It could not run: {cause}")
            guards.surface_failure(schema, latest.message)
            # Pandera copies the exception and its traceback into the error.
            raise MissingnessError(cause).with_traceback(error.__traceback__) from None
        if not result.passed:
            latest.message = self._labelled(str(result))
            if not self.raise_warning:
                guards.surface_failure(schema, latest.message)
        # Pandera finds a backend for plain checks only.
        return Check(lambda *_: result.passed)(check_obj)

    def _opened(self, frame: Any, schema: Any) -> Source:
        """A schema's first check starts the reads that its checks share, and its last ends them."""
        ours = [x for x in getattr(schema, "checks", ()) if isinstance(x, MissingnessCheck)] or [
            self
        ]
        if self is ours[0] or frame is not _READS.frame:
            _READS.frame, _READS.memo = frame, {}
        source = open_source(frame)
        source.memo = _READS.memo
        if self is ours[-1]:
            _READS.frame = _READS.memo = None
        return source

    def as_it_ended(self) -> "MissingnessCheck":
        """A copy that keeps the latest result, whatever any thread validates next."""
        kept = copy.copy(self)
        kept._latest = SimpleNamespace(result=self._latest.result, message=self._latest.message)
        return kept

    def _labelled(self, message: str) -> str:
        name = self._unstored.get("name", self.name)
        labels = (None if name == self.registry_name else name, self._own_error)
        return ": ".join([*(str(label) for label in labels if label), message])

    @property
    def registry_name(self) -> str:
        return str(self._check_fn.__name__)

    @property
    def error(self) -> str | None:
        return self._latest.message or self._own_error

    @error.setter
    def error(self, text: str | None) -> None:
        self._own_error = text

    @property
    def statistics(self) -> dict[str, Any]:
        """The arguments that Pandera stores, and passes back when it loads the schema."""
        # Pandera reads `error` next, and one batch's findings are no part of a schema.
        self._latest.message = None
        refuse_estimators(self._options, "schema", "keep this schema in Python")
        stored: dict[str, Any] = to_json(self._options)
        stored |= self._unstored
        if len(stored) == 1:
            # Pandera can store a lone argument without its name.
            stored["min_effect" if "alpha" in stored else "alpha"] = None
        return stored

    @statistics.setter
    def statistics(self, _: object) -> None:
        """`Check.__init__` assigns here; the options are the one record."""

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_latest"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _latest=_Latest())
        guard_lazy_frames(MissingnessCheck)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MissingnessCheck) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.registry_name)


extend_errors(MissingnessCheck)
