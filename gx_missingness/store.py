"""The defence of stored suites. Projects name this module and its class in their configuration."""

from io import StringIO
from pathlib import Path
from typing import Any

from great_expectations.data_context.data_context.abstract_data_context import AbstractDataContext
from great_expectations.data_context.data_context.file_data_context import FileDataContext
from great_expectations.data_context.store import expectations_store
from great_expectations.expectations.registry import list_registered_expectation_implementations
from ruamel.yaml import YAML

from missingness.atomic import write_text
from missingness.errors import MissingnessError

GX_STORES = "great_expectations.data_context.store"


class ExpectationsStore(expectations_store.ExpectationsStore):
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
    module = config.get("module_name", GX_STORES)
    if module == __name__:
        return
    if not module.startswith(GX_STORES) or config["class_name"] != "ExpectationsStore":
        raise MissingnessError(
            f"This project has its own expectations store, in {module}. "
            f"Derive it from {__name__}.ExpectationsStore, which gives the same protection."
        )
    # Not by way of GX, whose own writer drops the file's comments.
    path, yaml, text = Path(context.root_directory, context.GX_YML), YAML(), StringIO()
    yaml.preserve_quotes = True
    yaml.indent(mapping=2, sequence=4, offset=2)
    project = yaml.load(path)
    project["stores"][context.expectations_store_name]["module_name"] = __name__
    yaml.dump(project, text)
    write_text(path, text.getvalue())
    config["module_name"] = __name__
