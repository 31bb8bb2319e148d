from __future__ import annotations

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm

from ...core.errors import InputError
from ...core.raster.band import open_bands
from ...core.raster.job import Feedback, Job
from ...core.raster.shapes import Shapes
from ...core.report import styles
from ...core.tasks.prepare.distance import distance
from ...core.tasks.prepare.rasterize import rasterize
from ...core.tasks.prepare.studygrid import study_grid
from .. import parameters as p
from ..project import SAMPLE, Files, add_files, add_sample, write_project
from ..run import Run
from ..tool import Tool

CELL_SIZE = 500  # metres
RASTERS = {"faults": "Distance to faults", "greenstone": "Greenstone cells", "grid": "Study grid"}


class LoadSample(Tool):
    ID = "loadsample"
    TITLE = "Load sample project"
    PAGE = "tutorial"
    TAGS = ("demo", "example", "tutorial", "murchison")
    TILED = False
    HELP = """
        Adds the Murchison goldfield of Western Australia to your project, ready for a first map.

        You get gold deposits, faults and greenstone, and evidence made from them on 500 m cells. Layers that are
        already open stay.

        Then open Weights of evidence. Give it Greenstone cells as categorical evidence, Distance to faults as
        continuous evidence and Gold deposits as the known deposits. The Help button opens the tutorial.
    """

    def declare(self) -> Iterable[Any]:
        about = "A project of the sample alone, with a copy of the data beside it. Name a file to keep them."
        yield p.required(p.file_output("OUTPUT", "Sample project", about, "QGIS projects (*.qgz)"))

    def flags(self) -> Any:
        flag = QgsProcessingAlgorithm.Flag
        return (super().flags() | flag.FlagNoThreading | flag.FlagHideFromModeler) & ~flag.FlagSupportsBatch

    def execute(self, run: Run) -> dict[str, Any]:
        if project := run.context.project():
            run.job.files.protect([project.fileName()])
        self.destination, staged = Path(run.path("OUTPUT")), run.staged("OUTPUT")
        if staged.suffix != ".qgz":
            raise InputError(f"The project's name must end in .qgz, but is {staged.name}.")
        sample, rasters = _files_beside(staged)
        shutil.copyfile(SAMPLE, sample)
        _make_evidence(run.job.feedback, sample, rasters)
        write_project(staged, rasters, sample=sample)
        return {}

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        """Only now are the files in place."""
        if project := context.project():
            sample, rasters = _files_beside(self.destination)
            add_sample(project, sample)
            add_files(project, "Maps", rasters)
        return {}


def _files_beside(project: Path) -> tuple[Path, Files]:
    rasters = {title: project.with_name(f"{project.stem}_sample_{name}.tif") for name, title in RASTERS.items()}
    return project.with_name(f"{project.stem}_sample.gpkg"), rasters


def _make_evidence(feedback: Feedback, sample: Path, rasters: Files) -> None:
    (faults_name, faults), (rocks_name, rocks), (grid_name, grid) = rasters.items()
    with Job(feedback) as job:  # of its own, since the next one reads the grid
        area = study_grid(job, Shapes.from_file(sample, "study_area"), CELL_SIZE, grid, name=grid_name)
    with Job(feedback) as job:
        (cells,) = open_bands(grid)
        near = distance(job, Shapes.from_file(sample, "faults"), cells, faults, faults_name)
        hosts = rasterize(job, Shapes.from_file(sample, "greenstone"), cells, rocks, rocks_name)
    looks = styles.measurements(near, styles.LIGHT_TO_DARK[::-1]), styles.classes(hosts), styles.classes(area)
    for path, style in zip(rasters.values(), looks):
        path.with_suffix(".qml").write_text(style.qml(), encoding="utf-8")
