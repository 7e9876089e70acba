"""The expectations. Their class and field names are part of every stored suite."""

from typing import Any, ClassVar

from great_expectations.core import ExpectationValidationResult
from great_expectations.expectations.expectation import BatchExpectation
from great_expectations.expectations.expectation_configuration import parse_result_format
from great_expectations.expectations.metadata_types import FailureSeverity
from great_expectations.expectations.model_field_types import ConditionParser
from great_expectations.expectations.row_conditions import RowConditionType

from gx_missingness.batches import open_batch
from gx_missingness.options import ESTIMATORS, fields_of, storable
from gx_missingness.privacy import crash, without_baselines
from gx_missingness.renderers import DataDocsRenderers
from gx_missingness.unexpected import unexpected
from missingness.adapting import refuse_estimators, run_check
from missingness.options import DriftOptions, GateOptions, McarOptions, MonitorOptions, UsOptions
from missingness.sources.opening import open_source

McarFields: Any = fields_of(McarOptions)
UsFields: Any = fields_of(UsOptions)
DriftFields: Any = fields_of(DriftOptions)
MonitorFields: Any = fields_of(MonitorOptions)
# Where the expectations of one run keep what they have read.
READS = "gx_missingness.reads"


class MissingnessExpectation(DataDocsRenderers, BatchExpectation):
    """What the expectations share."""

    row_condition: RowConditionType = None
    condition_parser: ConditionParser | None = None

    options: ClassVar[type[GateOptions]]
    domain_keys: ClassVar[tuple[str, ...]] = ("batch_id", "row_condition", "condition_parser")

    def __init__(self, **kwargs: Any) -> None:
        own = {
            name: value
            for name, value in kwargs.items()
            if name in self.__fields__ and name not in self.success_keys
        }
        options = {name: value for name, value in kwargs.items() if name not in own}
        super().__init__(**own, **storable(self.options, options))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.success_keys:
            value = storable(self.options, {**self._options(), name: value}).get(name)
        super().__setattr__(name, value)

    def json(self, **kwargs: Any) -> str:
        """GX stores a suite by way of this."""
        instead = "keep this expectation in Python and run it with batch.validate"
        refuse_estimators(self._options(), "suite", instead)
        return super().json(**kwargs)

    def _options(self) -> dict[str, Any]:
        options = {name: getattr(self, name) for name in self.success_keys}
        return {name: value for name, value in options.items() if value is not None}

    @classmethod
    def is_abstract(cls) -> bool:
        return not hasattr(cls, "options")

    def metrics_validate(
        self, metrics: Any, runtime_configuration: Any = None, *args: Any, **kwargs: Any
    ) -> ExpectationValidationResult:
        # GX hands the same `metrics` to each expectation of a run, and drops it afterwards.
        runtime = {**(runtime_configuration or {}), READS: metrics.setdefault(READS, {})}
        return super().metrics_validate(metrics, runtime, *args, **kwargs)

    def _validate(
        self,
        metrics: dict[str, Any],
        runtime_configuration: dict[str, Any] | None = None,
        execution_engine: Any = None,
    ) -> dict[str, Any]:
        # Not a metric: GX runs every metric of a suite again, up to three times, if one raises.
        runtime, domain = runtime_configuration or {}, self._get_domain_kwargs()
        try:
            with open_batch(execution_engine, domain) as data:
                source = open_source(data)
                source.memo = runtime.get(READS, {}).setdefault(repr(domain), {})
                result = run_check(self.options.test, source, self._options())
                rows = unexpected(result, data, parse_result_format(runtime["result_format"]))
        except Exception as error:
            return crash(error)
        return {
            "success": bool(result.passed),
            "result": {"observed_value": result.p_value, **rows, "details": result.to_dict()},
        }

    def _build_evr(self, raw_response: Any, **kwargs: Any) -> ExpectationValidationResult:
        outcome = super()._build_evr(raw_response, **kwargs)
        configuration = outcome.expectation_config
        assert configuration is not None
        if outcome.exception_info["raised_exception"]:
            # A gate that tolerates warnings must not tolerate a test that did not run.
            configuration.severity = FailureSeverity.CRITICAL
        configuration.kwargs.update(without_baselines(configuration.kwargs))
        for option in ESTIMATORS:
            if not isinstance(configuration.kwargs.get(option, ""), str):
                configuration.kwargs[option] = repr(configuration.kwargs[option])
        return outcome


class ExpectMissingnessToBeCompletelyAtRandom(MissingnessExpectation, McarFields):
    """Expect the missing values not to depend on anything observed, beyond the causes in `given`.

    Takes the options of `missingness.mi_mcar`, and GX's own. `observed_value` is the p-value,
    and `details` is the result's `to_dict()`.

    >>> batch.validate(gx_missingness.ExpectMissingnessToBeCompletelyAtRandom()).success
    False
    """

    options: ClassVar[type[GateOptions]] = McarOptions
    success_keys: ClassVar[tuple[str, ...]] = McarOptions.names()


class ExpectMissingnessToHaveNoUnobservedSource(MissingnessExpectation, UsFields):
    """Expect the missing values to say nothing about `target` that the observed data does not.

    Takes the options of `missingness.mi_us`, and GX's own.

    >>> expectation = gx_missingness.ExpectMissingnessToHaveNoUnobservedSource(target="Age")
    >>> batch.validate(expectation).success
    True
    """

    options: ClassVar[type[GateOptions]] = UsOptions
    success_keys: ClassVar[tuple[str, ...]] = UsOptions.names()


class ExpectMissingnessToMatchBaseline(MissingnessExpectation, DriftFields):
    """Expect the missing values to arise as they did in an accepted batch.

    `baseline` is a `missingness.Baseline`, which is stored inside the suite, or the path of a
    saved one, which is read at each run. Takes the options of `missingness.drift`, and GX's own.

    >>> baseline = missingness.Baseline.fit(credit)
    >>> batch.validate(gx_missingness.ExpectMissingnessToMatchBaseline(baseline=baseline)).success
    True
    """

    baseline: Any = None

    options: ClassVar[type[GateOptions]] = DriftOptions
    success_keys: ClassVar[tuple[str, ...]] = ("baseline", *DriftOptions.names())


class ExpectMissingnessToMatchHistory(MissingnessExpectation, MonitorFields):
    """Expect values to go missing in the latest period of `time` as they did before it.

    Takes the options of `missingness.monitor`, and GX's own. Without a `memory`, the batch must
    hold the history too.

    >>> expectation = gx_missingness.ExpectMissingnessToMatchHistory(time="at", period="day")
    """

    options: ClassVar[type[GateOptions]] = MonitorOptions
    success_keys: ClassVar[tuple[str, ...]] = MonitorOptions.names()
