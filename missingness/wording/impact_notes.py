"""The notes of `impact`."""

TEMPLATES = {
    "compiling": "compiling the model, which is slowest the first time on a machine",
    "fitting": "fitting {number} of {total}: {title}",
    "joint_model": "the joint model",
    "complete_case_model": "the complete-case model",
    "selection_model": "the selection model of {name} at odds of {odds:g}",
    "step_of_number": "a value one standard deviation higher",
    "step_of_flag": "the value {high!r} rather than {low!r}",
    "step_of_category": "any value other than {usual!r}",
    "r_hat": "R-hat is {figure:.3f}",
    "ess": "the effective sample size is {figure:.0f}",
    "other_r_hat": "another parameter's R-hat is {figure:.3f}",
    "other_ess": "another parameter's effective sample size is {figure:.0f}",
    "divergences": "{figure} draws diverged",
    "unconverged": "Left out, since it did not converge: {title} ({faults:names}).",
    "joint_unconverged": "The joint model did not converge, so there is no answer: "
    "{faults:names}. Pass {draws=}, or leave out a predictor that is mostly missing or that "
    "nearly repeats another.",
    "too_few_complete": "Complete cases are left out: {rows} rows cannot fix {terms} coefficients.",
    "log_odds_of": "The coefficients are log odds that {name} is {label!r}.",
    "label_in": "{label!r} in {name}",
    "references": "Categories are compared with {labels:names}.",
    "only_prior": "Constant in the complete cases, where only the prior speaks: {terms:names}.",
    "not_swept": "Not swept: {columns:names}. The option sweep chooses the columns.",
    "too_rare_to_sweep": "Not swept, with under {share} missing: {columns:names}. The option "
    "sweep chooses the columns.",
    "sweep_without_holes": "{name!r} has no missing values in the rows used. Take it out of sweep.",
    "target_has_classes": "The target {name!r} has {count:,} categories, and impact takes a "
    "number or two categories. Compare one category with the rest.",
    "too_many_terms": "The predictors make {count:,} terms, and the limit is {limit}. Use fewer "
    "predictors, or merge rare categories.",
    "few_rows_for_terms": "{name!r} is known in {rows} rows, too few for {terms} coefficients. "
    "Use fewer predictors.",
    "too_many_ways": "impact cannot model the missing values in {columns:names}: it sums over the "
    "ways to fill them, which come to {size:,.0f}, and the limit is {limit:,}. Merge rare "
    "categories, or leave out one of these columns{instead}.",
    "or_sample": ", or pass {max_rows=}",
    "cannot_model": "impact cannot model {name!r}: it {why}.",
    "holds_documents": "holds lists or documents. Use a plain column",
    "holds_times": "holds dates or times. Turn it into a number, such as days since the start",
    "holds_few_values": "is filled in {filled} rows, and a model needs at least {fewest}",
    "holds_one_value": "has the same value in every filled row. Leave it out",
    "holds_infinity": "holds infinite values. If they mean missing, pass {missing_values=}",
    "holds_many_labels": "has {count:,} categories in {filled:,} filled rows; the limit is "
    "{limit}, and one for every two rows. Merge rare ones or leave it out. If it should be a "
    "number, list its stray text in missing_values",
    "repeats_others": "follows exactly from other predictors. Leave out one of the columns that "
    "repeat each other",
}
