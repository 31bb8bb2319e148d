from __future__ import annotations

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProject

from ...core.errors import InputError
from ...core.raster.job import Job, working
from ...core.report import styles
from ...core.tasks.prepare.distance import distance
from ...core.tasks.prepare.rasterize import rasterize
from ...core.tasks.prepare.studygrid import study_grid
from .. import parameters as p
from ..project import SAMPLE, Files, add_files, add_sample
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

        Then open Find targets. Give it Gold deposits, and Faults and Greenstone as vector layers. The Help button opens
        the tutorial.
    """

    def declare(self) -> Iterable[Any]:
        about = "A project of the sample alone, with a copy of the data beside it. Name a file to keep them."
        yield p.required(p.file_output("OUTPUT", "Sample project", about, "QGIS projects (*.qgz)"))

    def flags(self) -> Any:
        flag = QgsProcessingAlgorithm.Flag
        return (super().flags() | flag.FlagNoThreading | flag.FlagHideFromModeler) & ~flag.FlagSupportsBatch

    def execute(self, run: Run) -> dict[str, Any]:
        files, path = run.job.files, Path(run.path("OUTPUT"))
        if path.suffix != ".qgz":
            raise InputError(f"The project's name must end in .qgz, but is {path.name}.")
        self.sample = files.unused(path.with_name(f"{path.stem}_sample.gpkg"))
        self.rasters = {
            title: files.unused(path.with_name(f"{path.stem}_sample_{name}.tif")) for name, title in RASTERS.items()
        }
        shutil.copyfile(SAMPLE, files.stage(self.sample))
        _make_evidence(run.job, self.rasters)
        project = QgsProject()
        add_sample(project, Path(run.readable(self.sample)))
        add_files(project, "Maps", {title: Path(run.readable(file)) for title, file in self.rasters.items()})
        run.write_project("OUTPUT", project)
        return {}

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        """Only now are the files in place."""
        if project := context.project():
            add_sample(project, self.sample)
            add_files(project, "Maps", self.rasters)
        return {}


def _make_evidence(job: Job, rasters: Files) -> None:
    (faults_name, faults), (rocks_name, rocks), (grid_name, grid) = rasters.items()
    with working(job, steps=3):
        area = study_grid(f"{SAMPLE}|layername=study_area", grid, cell_size=CELL_SIZE, name=grid_name, job=job)
        near = distance(f"{SAMPLE}|layername=faults", area, faults, name=faults_name, job=job)
        hosts = rasterize(f"{SAMPLE}|layername=greenstone", area, rocks, name=rocks_name, job=job)
    looks = styles.measurements(near, styles.LIGHT_TO_DARK[::-1]), styles.classes(hosts), styles.classes(area)
    for path, style in zip(rasters.values(), looks):
        job.files.stage_style(path, style.qml(), is_raster=True)
