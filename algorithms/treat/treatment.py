"""What the tools that treat classes share."""

from __future__ import annotations

from ...core.raster.lineage import EDGES
from ...core.raster.writing import Written
from ...core.report import styles
from .. import parameters as p
from ..run import Run


def apply_switch() -> p.Parameter:
    about = "Off passes the classes on unchanged. In a model, this lets you compare maps with and without treatment."
    return p.advanced(p.switch("APPLY", "Apply the treatment", about, True))


def style_classes(run: Run, written: Written) -> None:
    run.style("OUTPUT", written, styles.classes(written, ordered=EDGES in written.output.metadata))
