"""Whether to believe the current method's result."""

from fda_dashboard.controls import tabs
from fda_dashboard.sidebar import sidebar
from fda_dashboard.views import validate_panels as views
from fda_dashboard.views.common import data_warnings, heading

study = sidebar()
heading(study, f"{study.method.title}, tested on every sample in turn by a model that never saw it.")
data_warnings(study)
scheme = views.choose_scheme(study)
tabs(
    "validate_tab",
    {
        "Accuracy": lambda: views.accuracy_panel(study, scheme),
        "Probabilities": lambda: views.probability_panel(study, scheme),
        "ROC curves": lambda: views.roc_panel(study, scheme),
        "Doubtful samples": lambda: views.doubtful_panel(study, scheme),
        "Curve over δ": lambda: views.curve_panel(study, scheme),
        "Permutation test": lambda: views.permutation_panel(study, scheme),
    },
)
