"""One raster of classes: finding out what it holds, and writing it again under new codes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...belief.classlist import ClassList
from ...counting.binning import Binning, Classes, Ranges
from ...counting.cells import tally
from ...raster.areas import Area
from ...raster.band import Band
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.lineage import EDGES, ranges_of
from ...raster.shapes import Points
from ...raster.stack import Stack, build_stack
from ...raster.survey import Survey, survey_stack
from ...raster.writing import RasterOutput, Written, class_type, write_raster


class ClassMap(NamedTuple):
    band: Band
    survey: Survey
    classes: Classes  # those that occur, and those that only have a name
    present: np.ndarray  # which of them occur
    ranges: Ranges | None

    def finder(self) -> ClassList:
        return ClassList(self.band.name, self.classes, self.ranges)

    def at_deposits(self) -> np.ndarray:
        """The position of each deposit's class."""
        return self.classes.codes(self.survey.deposits.batch.layers[0])

    def deposit_counts(self) -> np.ndarray:
        return tally(self.at_deposits(), self.classes.size + 1)[:-1]


def read_classes(job: Job, band: Band, deposits: Points | None = None, study_area: Area | None = None) -> ClassMap:
    """One pass, which refuses measurements."""
    survey = survey_stack(job, build_stack(job, [band.taken_as("categorical")], study_area=study_area), deposits)
    occurring = (survey.layers[0].classes or Classes([])).values
    classes = Classes(np.union1d(occurring, list(band.class_names)), band.class_names)
    return ClassMap(band, survey, classes, np.isin(classes.values, occurring), ranges_of(band, classes))


def stored_type(band: Band) -> np.dtype:
    return band.read(Window(0, 0, 1, 1)).values.dtype


def class_output(
    path: str | Path, name: str, names: Mapping[int, str], metadata: Mapping[str, Any], ranges: Ranges | None = None
) -> RasterOutput:
    edges = {} if ranges is None else {EDGES: ranges.edges.tolist()}
    return RasterOutput(path, [name], class_type(list(names)), names, {**metadata, **edges})


def recode(job: Job, stack: Stack, binning: Binning, codes: Sequence[int], output: RasterOutput) -> Written:
    """Write the stack's only layer, with one of `codes` for each class or range of the binning."""
    table = np.array([*codes, output.nodata], output.dtype)
    return write_raster(job, stack.grid, output, partial(_recode, stack, binning, table), stack.sources)


def _recode(stack: Stack, binning: Binning, table: np.ndarray, window: Window) -> np.ndarray:
    tile = stack.read(window)
    return tile.spread(table.take(binning.codes(tile.batch.layers[0]), mode="clip"), table[-1])
