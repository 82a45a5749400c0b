"""Whether to believe the current method's result."""

from fda_dashboard.controls import tabs
from fda_dashboard.sidebar import sidebar
from fda_dashboard.views import validation as views
from fda_dashboard.views.common import heading

setup = sidebar()
heading(setup.design, f"{setup.method.title}, with every row held out in turn.")
scheme = views.choose_scheme(setup)
tabs(
    "validate_tab",
    {
        "Accuracy": lambda: views.accuracy_panel(setup, scheme),
        "ROC curves": lambda: views.roc_panel(setup, scheme),
        "Doubtful samples": lambda: views.doubtful_panel(setup, scheme),
        "Curve over δ": lambda: views.curve_panel(setup, scheme),
        "Permutation test": lambda: views.permutation_panel(setup, scheme),
    },
)
