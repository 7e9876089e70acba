"""Tables and GX plumbing that the tests share."""

import great_expectations as gx
import numpy as np
import pandas as pd


def loans(cause=True, rows=600, seed=0):
    """Income goes missing at random and, with `cause`, mostly for freelancers."""
    rng = np.random.default_rng(seed)
    job = rng.choice(["fixed", "freelance", "part time"], rows)
    lost = rng.random(rows) < np.where(cause & (job == "freelance"), 0.6, 0.1)
    income = np.where(lost, np.nan, rng.normal(100, 20, rows))
    return pd.DataFrame({"Job": job, "Income": income, "Age": rng.uniform(18, 70, rows)})


def whole_frame(context):
    asset = context.data_sources.add_pandas("frames").add_dataframe_asset("frame")
    return asset.add_batch_definition_whole_dataframe("all")


def batch_of(frame):
    return whole_frame(gx.get_context(mode="ephemeral")).get_batch({"dataframe": frame})


def add_checkpoint(context, expectations, **options):
    suite = context.suites.add(gx.ExpectationSuite("loans", expectations))
    definition = gx.ValidationDefinition(name="loans", data=whole_frame(context), suite=suite)
    definitions = [context.validation_definitions.add(definition)]
    checkpoint = gx.Checkpoint(name="loans", validation_definitions=definitions, **options)
    return context.checkpoints.add(checkpoint)


def run(checkpoint, frame, **options):
    return checkpoint.run(batch_parameters={"dataframe": frame}, **options)


def outcomes(checkpoint_result):
    (suite_result,) = checkpoint_result.run_results.values()
    return suite_result.results
