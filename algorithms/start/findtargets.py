from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingParameterMultipleLayers, QgsProcessingUtils, QgsRenderContext

from ...core.errors import InputError
from ...core.raster.staging import Place
from ...core.report import styles
from ...core.report.exploration import describe
from ...core.report.targets import PAGES
from ...core.tasks.find.findtargets import find_targets
from ...core.tasks.targets.targets import MAX_TARGETS
from ...core.tasks.vectors import deposit_features
from .. import parameters as p
from ..layers import name_of
from ..methods.study import training_inputs, weight_input
from ..run import Run
from ..tool import Tool
from ..validate.explaining import optional_features
from ..validate.targets import STYLE, ground_inputs
from .exploration import stack_style, write_exploration


class FindTargets(Tool):
    ID = "findtargets"
    TITLE = "Find targets"
    PAGE = "find-targets"
    TAGS = ("start", "automatic", "drill", "gaussian process", "one step", "wizard")
    TILED = False  # its steps hand their work on in local files
    HELP = """
        Goes from known deposits and raw layers to a tested map and ranked, explained targets.

        Give faults, geological maps and samples as they are, and any rasters that you have. It chooses a grid, derives
        the evidence, learns what the deposits' ground looks like, and tests that on camps that it hides from itself.

        A geological map is classed by the field that it is styled by. The report says what was made of each layer, and
        its first sentence says how far to trust the map.
    """

    def declare(self) -> Iterable[Any]:
        features = "Lines give distance and density, polygons give classes and contacts, and samples give grids."
        cell_size = "Empty keeps the rasters' own cells, or else makes about half a million."
        largest = "Empty means a thousandth of the map, but 25 cells are allowed."
        near = "A target so close to a known deposit is not new. Empty means 500 m, or one cell if that is more."
        stack = "All the evidence as one raster, which any other tool takes. If skipped, it is kept beside the map."
        shared = {parameter.name(): parameter for parameter in training_inputs()}
        yield shared.pop("DEPOSITS")
        layers = QgsProcessingParameterMultipleLayers("FEATURES", "Vector layers", p.ANY_TABLE, optional=True)
        yield p.helped(layers, features)
        yield from shared.values()
        yield from ground_inputs()
        yield from map(
            p.advanced,
            [
                p.number("CELL_SIZE", "Cell size (m)", cell_size, low=0),
                weight_input(),
                p.number("MAX_AREA", "Greatest area of a target (km²)", largest, low=0),
                p.integer("MAX_TARGETS", "Most targets", "The rest are left out.", MAX_TARGETS, 1, 100_000),
                p.number("NEAR", "Near a known deposit (m)", near, low=0),
                p.integer("PAGES", "Targets with a page in the report", "From rank 1 down.", PAGES, 0, 100),
            ],
        )
        yield p.raster_output("OUTPUT", "Prospectivity map", "The chance of a deposit in each unit cell.")
        yield p.features_output("TARGETS", "Targets", "Polygons, with rank 1 for the best.", p.POLYGONS)
        yield p.report()
        yield p.file_output(
            "PROJECT", "Project", "Everything, styled, with an atlas to print.", "QGIS projects (*.qgz)"
        )
        yield p.file_output("MODEL", "Model file", "The fitted model, to apply elsewhere.", p.JSON_FILES)
        yield p.raster_output("STACK", "Evidence stack", stack)
        yield p.number_output("TEST_AUC", "AUC on hidden camps")
        yield p.number_output("SEARCH_AREA", "The share of the ground that holds half the hidden deposits")
        yield p.number_output("TARGET_COUNT", "Number of targets")
        yield p.number_output("DEPOSIT_COUNT", "Deposits used")

    def execute(self, run: Run) -> dict[str, Any]:
        _keep_with_the_project(run)
        layers, deposits = run.layers("FEATURES"), run.features("DEPOSITS")
        result = find_targets(
            deposits,
            run.path("OUTPUT"),
            features=[(run.features_of(layer), _styled_field(layer)) for layer in layers],
            categorical=run.bands("CATEGORICAL"),
            continuous=run.bands("CONTINUOUS"),
            study_area=run.area("STUDY_AREA"),
            training_area=run.area("TRAINING_AREA"),
            cell_size=run.optional_number("CELL_SIZE"),
            unit_area=run.optional_number("UNIT_AREA"),
            one_per_cell=run.switch("ONE_PER_CELL"),
            weight_field=run.text("WEIGHT_FIELD"),
            available=optional_features(run, "AVAILABLE"),
            excluded=optional_features(run, "EXCLUDED"),
            stack=run.optional_path("STACK"),
            max_area=run.optional_number("MAX_AREA"),
            max_targets=run.integer("MAX_TARGETS"),
            near=run.optional_number("NEAR"),
            job=run.job,
        )
        target_style = Path(STYLE).read_text(encoding="utf-8")
        run.style("OUTPUT", result.map.raster, styles.prospectivity(result.map.raster))
        run.write("TARGETS", result.targets.features, target_style)
        if run.wants("STACK"):
            run.style_as("STACK", stack_style(result, 1).qml(), "Evidence stack")
        if run.wants("MODEL"):
            result.fit.save(run.path("MODEL"))
        if run.wants("PROJECT"):
            renderers = {name_of(layer): layer.renderer() for layer in layers if _styled_field(layer)}
            write_exploration(run, result, deposit_features(run.job, deposits), target_style, renderers)
        run.write_report(lambda: describe(result, run.integer("PAGES")))
        return {
            "STACK": result.stack.raster.path,
            "TEST_AUC": result.test_auc,
            "SEARCH_AREA": result.search_area,
            "TARGET_COUNT": len(result.targets),
            "DEPOSIT_COUNT": result.map.deposit_count,
        }


def _styled_field(layer: Any) -> str:
    """The field behind a categorized or graduated style, or behind rules that all test the same one."""
    renderer = layer.renderer()
    if renderer is None or renderer.type() == "singleSymbol":
        return ""
    used = {name for name in renderer.usedAttributes(QgsRenderContext()) if layer.fields().indexOf(name) >= 0}
    classed_by = getattr(renderer, "classAttribute", str)()
    if classed_by in used:
        return classed_by
    return used.pop() if len(used) == 1 else ""


def _keep_with_the_project(run: Run) -> None:
    """A saved project must not point to temporary rasters, which go when QGIS closes."""
    if not run.wants("PROJECT"):
        return
    project = Path(run.path("PROJECT"))
    if project.suffix.lower() not in (".qgz", ".qgs"):
        raise InputError(f"The project's name must end in .qgz, but is {project.name}.")
    for name, ending in (("OUTPUT", "map"), ("STACK", "evidence")):
        if run.wants(name) and _goes_with_qgis(Path(run.path(name))) and not _goes_with_qgis(project):
            run.destinations[name].place = Place(
                run.job.files.unused(project.with_name(f"{project.stem}_{ending}.tif"))
            )


def _goes_with_qgis(path: Path) -> bool:
    return Path(QgsProcessingUtils.tempFolder()).resolve() in path.resolve().parents
