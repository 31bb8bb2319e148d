"""Whatever a task is given as a raster, and where it writes one."""

from __future__ import annotations

import atexit
import itertools
import os
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Union

from ..errors import InputError
from ..raster.band import Band, open_bands
from ..raster.job import Job
from ..wording import counted

FilePath = Union[str, "os.PathLike[str]"]  # a task's raster result is one too
Raster = Union[FilePath, Band]
Rasters = Union[Raster, Sequence[Any]]  # one, or a list of them

_serial_numbers = itertools.count(1)


def as_bands(job: Job, rasters: Rasters) -> list[Band]:
    """Every band of every raster. Their files can then no longer be the job's outputs."""
    if isinstance(rasters, Band):
        bands = [rasters]
    elif isinstance(rasters, (str, os.PathLike)):
        bands = open_bands(os.fspath(rasters), staged=job.files.pending(os.fspath(rasters)))
    else:
        return [band for raster in rasters for band in as_bands(job, raster)]
    for band in bands:
        if band not in job.bands_read:
            job.bands_read.append(band)
        band.file.check = job.check
        if band.file.path and not job.files.pending(band.file.path):
            job.files.protect([band.file.path])
    return bands


def as_band(job: Job, raster: Rasters, index: int = 1) -> Band:
    """One band, counted from 1."""
    bands = as_bands(job, raster)
    if not 1 <= index <= len(bands):
        raise InputError(f"'{bands[0].name}' has {counted(len(bands), 'band')}, so there is no band {index}.")
    return bands[index - 1]


def destination(output: FilePath | None, stem: str, suffix: str = ".tif") -> str:
    """The path asked for, or else a temporary one that lasts as long as this program runs."""
    if output is not None:
        return os.fspath(output)
    return str(_temporary_folder() / f"{stem}_{next(_serial_numbers)}{suffix}")


@cache
def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="prospectivity-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
