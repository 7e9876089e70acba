"""The notes of the methods "refit" and "paper"."""

ARRAY = (
    "It is given a NumPy array without column names, in which numbers are standardised, "
    "categories are 0/1 indicators and missing values are "
)
TEMPLATES = {
    "nothing_varies": "nothing that could be compared with its missing values varies in those rows",
    "blind_model": "the model fits the same wherever its missing values lie; pass another learner",
    "too_rare_in_sample": "its missing or filled rows are too rare in a uniform sample; pass "
    "{max_rows=all}",
    "no_other_column": "no other column could explain its missing values",
    "sees_imputations": "With this imputer or model, {method=paper} can fail a table whose missing "
    "values are completely at random, because the model recognises a column's own imputed values. "
    "Use {method=refit}, whose models never see that column.",
    "merged_levels": "The models tell apart only the {most:,} commonest values of {columns:names}.",
    "merged_classes": "The models tell apart only the {most} commonest of the {classes:,} classes "
    "of {name}. The rest count as one.",
    "needs_regressor": "The learner {model} is a classifier, and the target {name} is a number "
    "with {count:,} values. Pass a regressor.",
    "needs_probabilities": "The learner {model} gives no probabilities for the classes of {name}. "
    "Pass a classifier with predict_proba.",
    "no_image": "{learner=cnn} reads the columns, apart from the target, as the pixels of a "
    "square image, row by row, and {why}. Pass the columns that are not pixels as exclude.",
    "not_a_pixel": "{name} is not a number",
    "not_a_square": "there are {count}",
    "imputer_left_holes": "The imputer {model} must fill every missing value, and neither add nor "
    "drop columns. If it has add_indicator set, leave that out.",
    "estimator_failed": "The estimator {model} failed: {cause}. {given} Leave out any step that "
    "needs the original columns, or pass another estimator.",
    "imputer_input": f"{ARRAY}NaN.",
    "learner_input": f"{ARRAY}filled. A numeric target is standardised too, and then shifted "
    "above zero unless it has negative values.",
}
