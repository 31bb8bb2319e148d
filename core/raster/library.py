"""Calling GDAL safely, whichever way the host has set its process-wide exception mode."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from osgeo import gdal, gdal_array, osr

from ..errors import InputError

_recent = threading.local()


@contextmanager
def gdal_errors(failure: str) -> Iterator[None]:
    """Turn any GDAL error inside the block into an InputError that starts with `failure`."""
    errors: list[str] = []
    gdal.PushErrorHandler(lambda level, _, text: errors.append(text) if level >= gdal.CE_Failure else None)
    try:
        yield
    except RuntimeError as error:
        errors.append(str(error))
    except Exception:
        # With exceptions off a failed call returns None, and the next line trips over it.
        if not errors:
            raise
    finally:
        gdal.PopErrorHandler()
    if errors:
        raise InputError(f"{failure}: {errors[0].strip()}")


@contextmanager
def errors_ignored() -> Iterator[None]:
    """For calls whose partial failure is expected. From GDAL 3.7, exceptions can be turned off for one thread."""
    with getattr(osr, "ExceptionMgr", nullcontext)(False):
        gdal.PushErrorHandler("CPLQuietErrorHandler")
        try:
            yield
        finally:
            gdal.PopErrorHandler()


def about_to_read(dataset: Any) -> None:
    """Keeps only one dataset's blocks in GDAL's cache per thread, without touching the user's cache size."""
    if getattr(_recent, "dataset", None) is not dataset:
        release_cache()
        _recent.dataset = dataset


def release_cache() -> None:
    dataset, _recent.dataset = getattr(_recent, "dataset", None), None
    if dataset is not None:
        dataset.FlushCache()


def wrap_array(array: np.ndarray, transform: tuple[float, ...]) -> Any:
    """A dataset that shares the array's memory."""
    dataset = gdal_array.OpenArray(array)
    dataset.SetGeoTransform(transform)
    return dataset


def spatial_reference(crs: str) -> Any:
    """From WKT or a code such as EPSG:20350, with easting or longitude first."""
    reference = osr.SpatialReference()
    with gdal_errors(f"Cannot make sense of the CRS {crs[:60]}"):
        reference.SetFromUserInput(crs)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference
