"""The defence of stored suites. Projects name this module and its class in their configuration."""

from collections.abc import Callable
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any

from great_expectations.data_context.data_context.abstract_data_context import AbstractDataContext
from great_expectations.data_context.data_context.context_factory import project_manager
from great_expectations.data_context.data_context.file_data_context import FileDataContext
from great_expectations.data_context.store import expectations_store
from ruamel.yaml import YAML

from gx_missingness.seal import refuse_unknown, sealed
from missingness.adapting import around
from missingness.errors import MissingnessError
from missingness.stored.atomic import write_text

GX_STORES = "great_expectations.data_context.store"


class ExpectationsStore(expectations_store.ExpectationsStore):
    """Refuses a suite from which GX would drop an expectation."""

    def deserialize(self, value: Any) -> Any:
        suite = super().deserialize(value)  # type: ignore[no-untyped-call]
        refuse_unknown(suite["name"], suite.get("expectations") or ())
        return suite


def protect(context: AbstractDataContext) -> None:
    """Make every process that opens this project import the plugin, or fail.

    This names the plugin's store in great_expectations.yml, as storing one of the expectations
    does. Calling it again changes nothing, and neither does calling it on a context without that
    file.

    >>> gx_missingness.protect(gx.get_context(mode="file"))
    """
    if isinstance(context, FileDataContext):
        store: Any = context.expectations_store_name
        _refuse_custom_store(context.config.stores[store])
        _name_our_store(Path(context.root_directory, context.GX_YML), store)


@around(expectations_store.ExpectationsStore, "serialize")
def _protect_on_storing(serialize: Callable[..., str], store: Any, value: Any) -> str:
    text = serialize(store, value)
    if store.cloud_mode or (protected := sealed(text)) is None:
        return text
    # The stores of older releases of GX know their project only by its folder.
    if root := store._config.get("runtime_environment", {}).get("root_directory"):
        # Where the line cannot be written, the seal alone stops a process without the plugin.
        with suppress(MissingnessError):
            _name_our_store(Path(root, FileDataContext.GX_YML), store.store_name)
            _tell_the_open_context(Path(root), store.store_name)
    return protected


def _tell_the_open_context(root: Path, store: str) -> None:
    """It would write back the configuration that it read. Against other writers the seal stands."""
    context = project_manager._project
    if isinstance(context, FileDataContext) and Path(context.root_directory) == root:
        context.config.stores[store]["module_name"] = __name__


def _name_our_store(path: Path, store: str) -> None:
    # Not by way of GX, whose own writer drops the file's comments.
    yaml, text = YAML(), StringIO()
    yaml.preserve_quotes = True
    yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        project = yaml.load(path)
        config = project["stores"][store]
    except (OSError, KeyError) as error:
        raise MissingnessError(f"{path} does not hold the store {store!r}. Add it.") from error
    if config.get("module_name") != __name__:
        _refuse_custom_store(config)
        config["module_name"] = __name__
        yaml.dump(project, text)
        write_text(path, text.getvalue())


def _refuse_custom_store(config: Any) -> None:
    module = config.get("module_name", GX_STORES)
    if not module.startswith((GX_STORES, __name__)) or config["class_name"] != "ExpectationsStore":
        raise MissingnessError(
            f"This project has its own expectations store, in {module}. "
            f"Derive it from {__name__}.ExpectationsStore, which gives the same protection."
        )
