"""A short program that reproduces a result. Users' text enters it only through `repr`."""

from ..analysis import Result


def script(result: Result) -> str:
    design, source = result.setup.design, result.setup.design.source
    estimator, preprocessor = result.setup.estimator(), design.preprocessor()
    chose_on_groups = design.uses_groups and estimator.delta == "auto"
    if chose_on_groups:
        estimator.set_params(delta=result.model.delta_)
    defaults = type(estimator)().get_params()
    arguments = {name: value for name, value in estimator.get_params().items() if value != defaults[name]}
    model = _call(type(estimator).__name__, **arguments)
    imports = {type(estimator).__name__, source.function}

    lines = ["# Run this in the folder that holds the data."] * bool(source.digest)
    lines += [f"data = {_call(source.function, source.name, **dict(source.arguments))}"]
    kept = "[kept]" * bool(design.left_out)
    if kept:
        lines.append(f"kept = ~np.isin(data.y, {list(design.left_out)!r})")
    lines.append(f"X, y = data.X{kept}, data.y{kept}")
    if design.is_shuffled:
        lines.append(f"y = np.random.default_rng({design.seed}).permutation(y)")
    if design.test_size is None:
        lines.append(f"train, test = ~data.is_test{kept}, data.is_test{kept}")
    else:
        imports.add("holdout")
        groups = f", groups=data.groups{kept}" * design.uses_groups
        lines.append(f"train, test = holdout(y, {design.test_size}{groups}, random_state={design.seed})")
    lines.append("")
    if preprocessor is not None:
        imports.add("Preprocessor")
        lines.append(
            f"X = {_call('Preprocessor', **dict(design.preprocessing))}.fit(X[train], y[train]).transform(X)"
        )
    lines += ["# δ was chosen on held-out groups of the training rows."] * chose_on_groups
    signs = f" * {result.signs.tolist()}  # The signs of the picture." if result.signs.min() < 0 else ""
    lines += [
        f"model = {model}.fit(X[train], y[train])",
        f"scores = model.transform(X){signs}",
        "",
        'print(f"Held-out accuracy: {model.score(X[test], y[test]):.1%}")',
        'print(f"Training accuracy: {model.score(X[train], y[train]):.1%}")',
        'print(f"delta: {model.delta_:.2g}")',
        'print("Axis shares:", *(f"{share:.1%}" for share in model.explained_variance_ratio_))',
    ]
    numpy = ["import numpy as np"] * (bool(kept) or design.is_shuffled)
    return "\n".join([*numpy, f"from fda_core import {', '.join(sorted(imports))}", "", *lines, ""])


def _call(function: str, /, *values: object, **arguments: object) -> str:
    parts = [*map(repr, values), *(f"{name}={value!r}" for name, value in arguments.items())]
    return f"{function}({', '.join(parts)})"
