"""Extract, validate with Pandera, load. A warning lets the load through; a failure does not."""

import json
import logging
import sqlite3
from contextlib import closing

from airflow.sdk import DAG, get_current_context, task
from loan_steps import DAG_OPTIONS, WAREHOUSE, extract, load


@task
def validate() -> None:
    # Imported here, as Airflow parses this file often.
    import pandas as pd
    import pandera.pandas as pa

    import pandera_checks

    schema = pa.DataFrameSchema(
        checks=[
            pandera_checks.missing_completely_at_random(columns=["Amount", "Price"]),
            pandera_checks.no_unobserved_source("Status", raise_warning=True),
        ]
    )
    with closing(sqlite3.connect(WAREHOUSE)) as warehouse:
        loans = pd.read_sql("SELECT * FROM staging", warehouse)
    try:
        pandera_checks.validate(schema, loans, lazy=True)
    finally:
        findings = [
            {"error": check.error} if check.result is None else check.result.to_dict()
            for check in schema.checks
        ]
        logging.getLogger(__name__).info("Findings: %s", json.dumps(findings))
        get_current_context()["ti"].xcom_push("findings", findings)


with DAG("loans_pandera", doc_md=__doc__, **DAG_OPTIONS):
    extract() >> validate() >> load()
