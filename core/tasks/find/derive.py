"""The evidence that a geologist would make of each raw layer."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np

from ...errors import InputError, MissingLibrary
from ...raster.areas import footprint
from ...raster.band import Band
from ...raster.burning import Burner
from ...raster.extent import ground_km2, require_overlap
from ...raster.features import Features
from ...raster.job import Feedback, Job
from ...raster.reach import cell_size
from ...raster.shapes import LINE, POINT, Points, Shapes
from ...samples.headings import coordinate_fields, element_of, squeezed, usual_field
from ..prepare.contacts import contacts
from ..prepare.distance import distance
from ..prepare.filter import filter_band
from ..prepare.interpolate import interpolate
from ..prepare.linedensity import line_density
from ..prepare.potentialfield import potential_field
from ..prepare.rasterize import rasterize
from ..prepare.structurepoints import structure_points
from ..rasters import as_bands
from ..samples import as_samples
from .ground import round_length

# Kinds of evidence that are kept only if they help on hidden camps
STRUCTURE, GEOPHYSICS, SINGULARITY = "fault intersections and bends", "field derivatives", "singularity indices"
KINDS_OF_LINE = "distances to each kind of line"

UNIT_FIELDS = (r".*(lith|rock).*", r".*(unit|formation|strat|geol).*", r".*(class|type|legend|symbol|code|label)")
NUMBERING = r"(ogc|object|feature|sample|site|lab|row)?(f?id|no|nr|num|number)|year|date|z|elev(ation)?|rl|depth"
POTENTIAL_FIELD = r"(?<![a-z])(aeromag\w*|mag|magnetics?|tmi|rtp|grav|gravity|bouguer|isostatic)(?![a-z])"
ALREADY_DERIVED = (
    r"\dvd|vd\d|deriv|gradient|tilt|signal|worm|dist|dens|variance|std|(?<![a-z])(as|agc|hgm?|t[xyz]{1,2})(?![a-z])"
)
MOST_UNITS, MOST_KINDS_OF_LINE = 500, 8
FEWEST_SAMPLES = 20
MOST_PLAIN_FIELDS = 5
RADII_ACROSS = 60  # the district
SKEWED = 1.0
SAME_PLACE = 10  # metres


class Behind(Feedback):
    """For steps whose own logs would bury the account of each layer."""

    def __init__(self, job: Job, warns: bool = True) -> None:
        self.job, self.warns = job, warns

    def info(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        if self.warns:
            self.job.warn(text)

    def cancelled(self) -> bool:
        return self.job.feedback.cancelled()


class RawLayer(NamedTuple):
    features: Features
    shapes: Shapes
    field: str  # that it is styled by, if any


class Derived(NamedTuple):
    band: Band  # with its kind
    source: str  # the raw layer's name
    extra: str = ""  # which kind of extra it is, if it is one


@dataclass
class Workshop:
    """Makes evidence on the study grid, in files that last until it has been stacked."""

    job: Job
    grid: Band
    deposits: Points
    folder: Path
    made: list[Derived] = field(default_factory=list)
    remarks: dict[str, list[str]] = field(default_factory=dict)  # by raw layer: what could not be made, and why

    def add_raster(self, band: Band) -> None:
        self.made.append(Derived(band, band.name))
        name = band.name.lower()
        is_field = band.unit.lower() in ("nt", "mgal") or re.search(POTENTIAL_FIELD, name)
        if is_field and band.kind != "categorical" and not re.search(ALREADY_DERIVED, name):
            transforms = ["vertical_derivative", "analytic_signal", "tilt"]
            self._make(band.name, potential_field, band, transform=transforms, grid=self.grid, extra=GEOPHYSICS)

    def add_vector(self, layer: RawLayer) -> None:
        require_overlap(layer.shapes, [self.grid])
        self.remarks.setdefault(layer.shapes.name, [])
        dimension = int(np.bincount(layer.shapes.dimensions).argmax())
        {POINT: self._from_points, LINE: self._from_lines}.get(dimension, self._from_polygons)(layer)

    def _from_lines(self, layer: RawLayer) -> None:
        name, lines = layer.shapes.name, layer.shapes
        self._make(name, distance, lines, self.grid)
        self._make(name, line_density, lines, self.grid, radius=self._radius())
        for kind, chosen in _kinds_of_line(layer).items():
            title = f"Distance to {name} ({kind})"
            self._make(name, distance, lines.only(chosen), self.grid, name=title, extra=KINDS_OF_LINE)
        for kind in ("intersections", "bends"):
            quiet = Job(Behind(self.job, warns=False))  # nobody asked for these points, so none is no surprise
            if len(points := structure_points(lines, kind=kind, job=quiet)):
                self._make(name, distance, points, self.grid, name=f"Distance to {kind} of {name}", extra=STRUCTURE)

    def _from_polygons(self, layer: RawLayer) -> None:
        name, features = layer.shapes.name, layer.features
        units = layer.field or _field_of_units(features)
        if units and len(set(features.texts(units))) > 1:
            for classes in self._make(name, rasterize, features, self.grid, field=units):
                if classes.class_names and (lines := self._attempt(name, contacts, classes)):
                    self._make(name, distance, lines, self.grid, name=f"Distance to contacts of {name}")
        elif self._covers_everything(layer.shapes):
            self.remarks[name].append("It covers the whole study area and has no classes, so it tells nothing.")
        else:
            self._make(name, rasterize, features, self.grid)
            self._make(name, distance, layer.shapes, self.grid, to_boundary=True, name=f"Distance to edge of {name}")

    def _from_points(self, layer: RawLayer) -> None:
        name = layer.shapes.name
        fields = _measured_fields(self.job, layer)
        if self._are_the_deposits(layer.shapes, is_survey=any(map(element_of, fields))):
            self.remarks[name].append("Its points are the known deposits, which would only predict themselves.")
            return
        if not fields:
            self._make(name, distance, layer.shapes, self.grid)
        skewed = [column for column, values in fields.items() if _is_skewed(values)]
        for band in self._grid_samples(layer, skewed, log=True):
            self._make(name, filter_band, band, kind="singularity", radius=self._radius(), extra=SINGULARITY)
        self._grid_samples(layer, [column for column in fields if column not in skewed], log=False)

    def _grid_samples(self, layer: RawLayer, fields: list[str], log: bool) -> list[Band]:
        if not fields:
            return []
        name = layer.shapes.name
        symbols = Counter(map(element_of, layer.features.columns))
        # An element's symbol reads better than a laboratory's heading, unless two fields hold it.
        labels = [symbol if (symbol := element_of(field)) and symbols[symbol] == 1 else field for field in fields]
        titles = [f"{name}: {label}" for label in labels]
        return self._make(name, interpolate, layer.features, self.grid, fields=fields, log=log, name=titles)

    def _covers_everything(self, polygons: Shapes) -> bool:
        grid, burner, studied = self.grid.grid, Burner(polygons, self.grid.grid), footprint(self.grid)
        return not any((studied.inside(tile) & ~burner.inside(tile)).any() for tile in self.job.tiles(grid))

    def _are_the_deposits(self, points: Shapes, is_survey: bool) -> bool:
        """Whether most of them lie on a deposit, or most deposits on one of them, as in a longer list of occurrences.

        A survey of elements may well have a sample on every deposit, among many more.
        """
        from scipy.spatial import cKDTree

        grid = self.grid.grid
        both = [np.column_stack(grid.ground(each.on(grid))) for each in (points.points(), self.deposits)]
        places, deposits = (metres[np.isfinite(metres).all(axis=1)] for metres in both)
        on_deposits = np.median(cKDTree(deposits).query(places)[0]) < SAME_PLACE
        return on_deposits or (not is_survey and np.median(cKDTree(places).query(deposits)[0]) < SAME_PLACE)

    def _radius(self) -> float:
        grid = self.grid.grid
        return round_length(max(1000 * math.sqrt(ground_km2(grid)) / RADII_ACROSS, 3 * cell_size(grid)))

    def _make(self, source: str, task: Callable[..., Any], *inputs: Any, extra: str = "", **options: Any) -> list[Band]:
        path = self.folder / f"{len(self.made)}.tif"
        if self._attempt(source, task, *inputs, output=path, **options) is None:
            return []
        bands = [
            band.taken_as("categorical" if band.class_names else "continuous") for band in as_bands(self.job, path)
        ]
        self.made += [Derived(band, source, extra) for band in bands]
        return bands

    def _attempt(self, source: str, task: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
        """Evidence that a layer can't give is no reason to stop. The report says why it is lacking."""
        try:
            return task(*inputs, **options, job=self.job)
        except MissingLibrary:
            raise
        except InputError as error:
            self.remarks.setdefault(source, []).append(str(error))
            return None


def _kinds_of_line(layer: RawLayer) -> dict[str, np.ndarray]:
    """The parts of each of the commonest kinds, where one layer holds faults, dykes, fold axes and so on."""
    column = layer.field or usual_field(list(layer.features.columns), r".*(type|kind|class)")
    if not column or layer.features.columns[column] is float:
        return {}
    kinds = np.array(layer.features.texts(column))[layer.shapes.owners]
    commonest = [kind for kind, _ in Counter(filter(None, kinds.tolist())).most_common(MOST_KINDS_OF_LINE)]
    return {kind: kinds == kind for kind in sorted(commonest)} if len(commonest) > 1 else {}


def _field_of_units(polygons: Features) -> str:
    """For a layer with no style to say: a field with a usual name, or else the text that parts it most simply."""
    counts = {
        column: len(set(polygons.texts(column))) for column, kind in polygons.columns.items() if kind is not float
    }
    parting = [column for column, count in counts.items() if 2 <= count <= MOST_UNITS]
    texts = [column for column in parting if polygons.columns[column] is str]
    repeated = [column for column in texts if counts[column] <= len(polygons) / 2]
    return usual_field([*texts, *parting], *UNIT_FIELDS) or min(repeated, key=counts.__getitem__, default="")


def _measured_fields(job: Job, layer: RawLayer) -> dict[str, np.ndarray]:
    """The values of the fields to grid: its elements and what it is styled by, or else a few plain measurements."""
    features = layer.features
    if len(features) < FEWEST_SAMPLES:
        return {}
    samples = as_samples(job, features)
    fields = samples.elements()
    if layer.field and features.columns[layer.field] is float:
        fields.append(layer.field)
    if not fields:
        columns = list(features.columns)
        places = [*(coordinate_fields(columns) or ()), *(coordinate_fields(columns, degrees=True) or ())]
        plain = [name for name in columns if features.columns[name] is float and name not in places]
        fields = [name for name in plain if not re.fullmatch(NUMBERING, squeezed(name))][:MOST_PLAIN_FIELDS]
    measured = {name: samples.assays(name).values for name in fields}
    measured = {name: values[np.isfinite(values)] for name, values in measured.items()}
    return {name: values for name, values in measured.items() if values.size >= FEWEST_SAMPLES and np.ptp(values)}


def _is_skewed(values: np.ndarray) -> bool:
    """Such assays are gridded as logarithms, so that one nugget does not swamp its neighbours."""
    return bool(values.min() >= 0 and np.mean(((values - values.mean()) / values.std()) ** 3) > SKEWED)
