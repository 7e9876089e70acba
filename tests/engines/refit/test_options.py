import json
import subprocess
import sys

import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

from missingness import MissingnessError
from missingness.options import McarOptions, UsOptions

REFIT = {"method": "refit"}
PAPER = {"method": "paper", "alpha": 0.05}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "paper"}, "could never fail. Pass alpha=0.05"),
        ({**REFIT, "n_resamples": 98}, "n_resamples=99 or more"),
        ({"n_jobs": 2}, 'n_jobs does not apply to method="auto"'),
        ({**REFIT, "given": ["a"]}, "given does not apply"),
        ({**PAPER, "group": 0}, "group does not apply"),
        ({**REFIT, "learner": "boost"}, "Did you mean 'boosting'"),
        ({**REFIT, "learner": LogisticRegression}, "estimator object"),
        ({**REFIT, "learner": LinearRegression()}, "predict_proba"),
        ({**REFIT, "learner": "linear", "mask_learner": "made"}, "not both"),
        ({**PAPER, "learner": "cnn"}, "only as the learner of mi_us"),
        ({**REFIT, "imputer": LinearRegression()}, "fit_transform"),
        ({**REFIT, "n_imputations": 0}, "at least 1"),
        ({**REFIT, "n_jobs": 0}, "number of workers"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(MissingnessError, match=message):
        McarOptions.parse(options)


@pytest.mark.parametrize("learner", ["made", "cnn"])
def test_a_network_in_the_wrong_place_is_refused(learner):
    with pytest.raises(MissingnessError, match=learner):
        UsOptions.parse({**REFIT, "target": "y", "learner": learner})


@pytest.mark.parametrize("alpha", [0.2, 0.05, 0.01, 0.003, 1e-4])
def test_the_default_number_of_resamples_reaches_alpha(alpha):
    settings = McarOptions.parse({**REFIT, "alpha": alpha})
    assert 2 / (settings.n_resamples + 1) <= alpha


@pytest.mark.parametrize("options", [{}, REFIT, PAPER])
@pytest.mark.parametrize(("test", "target"), [("mi_mcar", {}), ("mi_us", {"target": "y"})])
def test_the_recorded_settings_give_the_same_settings(test, target, options):
    settings = {"mi_mcar": McarOptions, "mi_us": UsOptions}[test].parse({**target, **options})
    assert {"mi_mcar": McarOptions, "mi_us": UsOptions}[test].parse(
        json.loads(json.dumps(settings.to_dict()))
    ) == settings


def test_an_estimator_is_recorded_as_text():
    settings = McarOptions.parse({**REFIT, "learner": RandomForestClassifier(7)})
    assert settings.to_dict()["mask_learner"] == "RandomForestClassifier(n_estimators=7)"


def test_importing_the_package_loads_no_model_library():
    code = "import sys, missingness; sys.exit(bool({'sklearn', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
