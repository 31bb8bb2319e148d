"""QGIS raster layers as the engine's bands."""

from __future__ import annotations

import math
from dataclasses import replace

from qgis.core import (
    QgsRasterLayer,
)

from ..core.errors import InputError
from ..core.raster.band import Band, open_bands
from .layers import name_of, wkt_of


def bands_of(layer: QgsRasterLayer) -> list[Band]:
    """With the CRS and nodata values that the user set on the layer, which GDAL can't see."""
    if layer.providerType() != "gdal":
        raise InputError(
            f"'{layer.name()}' is a {layer.providerType()} layer, which has no cell values to read. "
            "Use the data as a raster file, such as a GeoTIFF."
        )
    provider, bands = layer.dataProvider(), []
    for band in open_bands(layer.source(), name_of(layer)):
        ranges = provider.userNoDataValues(band.index)
        excluded = tuple((_or(values.min(), -math.inf), _or(values.max(), math.inf)) for values in ranges)
        ignored = provider.sourceHasNoDataValue(band.index) and not provider.useSourceNoDataValue(band.index)
        crs = band.crs if band.crs and layer.crs() == provider.crs() else wkt_of(layer.crs())
        bands.append(replace(band, crs=crs, excluded=excluded, nodata=None if ignored else band.nodata))
    return bands


def _or(bound: float, unbounded: float) -> float:
    return unbounded if math.isnan(bound) else bound
