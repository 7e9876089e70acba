"""Create the GX project whose checkpoint the two GX examples run. Run this once."""

import sqlite3
from contextlib import closing

import great_expectations as gx
from loan_steps import HOME, WAREHOUSE

from gx_missingness import (
    ExpectMissingnessToBeCompletelyAtRandom,
    ExpectMissingnessToHaveNoUnobservedSource,
)

HOME.mkdir(parents=True, exist_ok=True)
with closing(sqlite3.connect(WAREHOUSE)) as warehouse:
    # GX wants the table to exist before it becomes an asset.
    warehouse.execute("CREATE TABLE IF NOT EXISTS staging (Status TEXT)")

context = gx.get_context(mode="file", project_root_dir=HOME)

source = context.data_sources.add_sqlite("warehouse", connection_string=f"sqlite:///{WAREHOUSE}")
staging = source.add_table_asset("staging", table_name="staging")
suite = gx.ExpectationSuite(
    "loans",
    [
        ExpectMissingnessToBeCompletelyAtRandom(columns=["Amount", "Price"]),
        ExpectMissingnessToHaveNoUnobservedSource(target="Status", severity="warning"),
    ],
)
definition = gx.ValidationDefinition(
    name="loans",
    data=staging.add_batch_definition_whole_table("all"),
    suite=context.suites.add(suite),
)
definitions = [context.validation_definitions.add(definition)]
context.checkpoints.add(gx.Checkpoint(name="loans", validation_definitions=definitions))
