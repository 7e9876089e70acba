"""The defence of stored suites. Projects name this module and its class in their configuration."""

from typing import Any

from great_expectations.data_context import AbstractDataContext, FileDataContext, store
from great_expectations.expectations.registry import list_registered_expectation_implementations

from missingness.errors import MissingnessError


class ExpectationsStore(store.ExpectationsStore):
    """Refuses a suite from which GX would drop an expectation."""

    def deserialize(self, value: Any) -> Any:
        suite = super().deserialize(value)  # type: ignore[no-untyped-call]
        stored = {expectation["type"] for expectation in suite.get("expectations") or ()}
        if unknown := sorted(stored - set(list_registered_expectation_implementations())):
            raise MissingnessError(
                f"The suite {suite['name']!r} holds {', '.join(unknown)}, which GX does not know "
                "and would drop. Import or upgrade the package that defines it."
            )
        return suite


def protect(context: AbstractDataContext) -> None:
    """Make every process that opens this project import the plugin, or fail.

    Without the plugin, GX drops its expectations from a stored suite and reports success. This
    names the plugin's store in great_expectations.yml. Calling it again changes nothing, and
    neither does calling it on a context that lives in memory.
    """
    if context.mode == "ephemeral":
        return
    if not isinstance(context, FileDataContext):
        raise MissingnessError("protect needs a project on disk: gx.get_context(mode='file').")
    config: Any = context.config.stores[context.expectations_store_name]
    module = config.get("module_name", store.__name__)
    if module == __name__:
        return
    if not module.startswith(store.__name__) or config["class_name"] != "ExpectationsStore":
        raise MissingnessError(
            f"This project has its own expectations store, in {module}. "
            f"Derive it from {__name__}.ExpectationsStore, which gives the same protection."
        )
    config["module_name"] = __name__
    context.variables.save()
