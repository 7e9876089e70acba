"""The same checkpoint under the official GX provider, which stops the load on a warning too.

Nothing here imports gx_missingness. Opening the project does, since it stores these expectations.
"""

from airflow.sdk import DAG
from great_expectations_provider.operators.validate_checkpoint import GXValidateCheckpointOperator
from loan_steps import DAG_OPTIONS, HOME, extract, load


def open_project():
    import great_expectations as gx

    return gx.get_context(mode="file", project_root_dir=HOME)


with DAG("loans_gx_provider", doc_md=__doc__, **DAG_OPTIONS):
    validate = GXValidateCheckpointOperator(
        task_id="validate",
        context_type="file",
        configure_file_data_context=open_project,
        configure_checkpoint=lambda context: context.checkpoints.get("loans"),
    )
    extract() >> validate >> load()
