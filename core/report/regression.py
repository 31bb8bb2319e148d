"""What the reports of logistic regression and of modified weights of evidence share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..regression.diagnostics import (
    HIGH_INFLATION,
    MOST_REFITS,
    Deviances,
    LayerPart,
    chi_square_p,
)
from ..wording import counted, listed, number, percent
from .page import Block, Plot, Report, Table
from .regression_plots import draw_gains

TESTS = {"coefficient": "Coefficient", "std_error": "Standard error", "wald": "Wald", "p_value": "p"}


def verdict_on(parts: Sequence[LayerPart], comparison: Deviances) -> str:
    telling = [part for part in parts if part.p_value < 0.05]
    idle = [f"'{part.name}'" for part in parts if part not in telling]
    verdict = [f"'{telling[0].name}' adds the most to the fit." if telling else ""]
    verdict += [f"Given the rest, nothing clear is added by {listed(idle)}." if idle else ""]
    if abs(comparison.g) > 2 * comparison.coefficients:
        verdict.append(f"The fit is {'better' if comparison.g > 0 else 'worse'} than plain weights of evidence.")
    else:
        verdict.append("The fit is about as good as plain weights of evidence.")
    return " ".join(filter(None, verdict))


def add_parts(report: Report, parts: Sequence[LayerPart]) -> None:
    how = "the rise in deviance when it is left out and the rest refitted"
    about = (
        f"A layer's gain is {how if len(parts) <= MOST_REFITS else 'its Wald statistic'}. Layers that repeat each "
        f"other gain little, and their variance inflation is high: above {HIGH_INFLATION:g} is suspect. Clustered "
        "deposits make every p look smaller than it is."
    )
    shown = parts[:MOST_REFITS]
    plot = Plot(
        partial(draw_gains, shown), "What each layer adds that the others don't.", (8.6, 0.9 + 0.25 * len(shown))
    )
    if parts:
        table = Table(["Layer", "Coefficients", "Gain", "p", "Variance inflation"], parts)
        report.add("Each layer's contribution", about, plot, table)


def add_comparison(report: Report, name: str, comparison: Deviances, nested: bool) -> None:
    deviance, null = comparison.deviance, comparison.null_deviance
    models = {"No evidence": null, "Plain weights of evidence": comparison.wofe_deviance, name: deviance}
    text = f"Twice the log of the likelihood ratio against plain weights of evidence is G = {number(comparison.g, 3)}"
    if nested:
        degrees = counted(comparison.coefficients, "degree")
        text += f": p = {number(chi_square_p(comparison.g, comparison.coefficients), 2)} on {degrees} of freedom. "
        text += "A small p means that adding the weights as they are misstates the odds."
    else:
        text += ". Above 0 favours the regression. Neither model is a special case of the other, so there is no p."
    blocks: list[Block] = [
        text,
        Table(
            ["Model", "Deviance (−2 ln L)", "Explained"],
            [[model, number(left, 6), percent(1 - left / null)] for model, left in models.items()],
        ),
        f"With {counted(comparison.coefficients, 'coefficient')}, the AIC is {number(comparison.aic, 6)}.",
    ]
    report.add("Against plain weights of evidence", *blocks)
