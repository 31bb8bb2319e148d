"""What tests and benchmarks share: the package under its own name, a real QGIS, and small files made to order."""

import atexit
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, gdal_array, ogr, osr

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = Path(tempfile.mkdtemp(prefix="prospectivity-tests-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)

# The checkout may have any name, so it is imported through a link.
PLUGINS = SCRATCH / "plugins"
PLUGINS.mkdir()
(PLUGINS / "prospectivity").symlink_to(ROOT)
sys.path.insert(0, str(PLUGINS))

UTM = "EPSG:32750"
LEFT, TOP, CELL = 500_000, 7_000_000, 100

_kept_alive = []


def reference(relative):
    """A file of the reference data, which is not part of the repository."""
    path = ROOT.parent / "shared" / "data" / relative
    if not path.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no reference data at {path}")
    return str(path)


def sample(layer):
    return f"{ROOT / 'help' / 'sample' / 'murchison.gpkg'}|layername={layer}"


@cache
def start_qgis():
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = str(SCRATCH / "profile")
    from qgis.core import QgsApplication

    application = QgsApplication([], True)
    application.initQgis()
    from processing.core.Processing import Processing

    import prospectivity

    Processing.initialize()
    plugin = prospectivity.classFactory(None)
    plugin.initProcessing()
    _kept_alive.extend([application, plugin])
    return application


class Runner:
    """`run("distance", INPUT=..., GRID=...)` gives the results. Paths may be `Path`s.

    OUTPUT, and any output given as True, goes to a new file. `log` holds the last run's messages.
    """

    def __init__(self, folder):
        self.folder, self.log, self._count = Path(folder), "", itertools.count()

    def __call__(self, tool, feedback=None, **parameters):
        import processing
        from qgis.core import QgsApplication, QgsProcessingFeedback

        tool = tool if ":" in tool else f"prospectivity:{tool}"
        algorithm = QgsApplication.processingRegistry().algorithmById(tool)
        assert algorithm, f"{tool} did not load"
        for definition in algorithm.destinationParameterDefinitions():
            name = definition.name()
            if parameters.get(name, name == "OUTPUT") is True:
                suffix = {"rasterDestination": "tif", "sink": "gpkg"}.get(definition.type())
                parameters[name] = (
                    self.folder / f"{name}_{next(self._count)}.{suffix or definition.defaultFileExtension()}"
                )
        feedback = feedback or QgsProcessingFeedback()
        try:
            return processing.run(tool, {name: _plain(value) for name, value in parameters.items()}, feedback=feedback)
        finally:
            self.log = feedback.textLog()

    def fails(self, pattern, tool, **parameters):
        """Asserts a clear error, and that it leaves no file behind."""
        from qgis.core import QgsProcessingException

        before = _files(self.folder)
        with pytest.raises(QgsProcessingException, match=pattern) as caught:
            self(tool, **parameters)
        assert "Traceback" not in str(caught.value)
        assert _files(self.folder) == before


def _files(folder):
    return {path for path in folder.rglob("*") if not path.name.endswith((".aux.xml", "-wal", "-shm"))}


def _plain(value):
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, Path) else value


@cache
def profile_with(plugins, name="prospectivity"):
    """The environment of a fresh QGIS profile in which that plugin is enabled."""
    environment = {
        **os.environ,
        "QGIS_CUSTOM_CONFIG_PATH": tempfile.mkdtemp(dir=SCRATCH),
        "QGIS_PLUGINPATH": str(plugins),
    }
    subprocess.run(["qgis_process", "plugins", "enable", name], env=environment, check=True, capture_output=True)
    return environment


def qgis_process(tool, environment=None, **parameters):
    """The results of a run on the command line."""
    arguments = [
        f"{name}={item}"
        for name, value in parameters.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    command = ["qgis_process", "--json", "run", f"prospectivity:{tool}", "--", *arguments]
    done = subprocess.run(
        command, env=environment or profile_with(PLUGINS), capture_output=True, text=True, cwd=SCRATCH
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout[done.stdout.index("{") :])["results"]


def spatial_reference(crs):
    found = osr.SpatialReference()
    found.SetFromUserInput(crs)
    found.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return found


def write_raster(path, values, nodata=None, crs=UTM, transform=(LEFT, CELL, 0, TOP, 0, -CELL), names=(), options=()):
    """A GeoTIFF of one array or a stack of them. `names` are band descriptions."""
    bands = np.asarray(values)
    bands = bands.reshape(-1, *bands.shape[-2:])
    bands = bands.astype({"b1": np.uint8, "i8": np.int32}.get(bands.dtype.str[1:], bands.dtype), copy=False)
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(bands.dtype)
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *bands.shape[::-1], kind, list(options))
    dataset.SetGeoTransform(transform)
    if crs:
        dataset.SetSpatialRef(spatial_reference(crs))
    for index, band in enumerate(bands, 1):
        if nodata is not None:
            dataset.GetRasterBand(index).SetNoDataValue(nodata)
        dataset.GetRasterBand(index).WriteArray(band)
    for index, name in enumerate(names, 1):
        dataset.GetRasterBand(index).SetDescription(name)
    return str(path)


def read_raster(path, band=1):
    """As floats, with NaN for nodata."""
    dataset = gdal.Open(str(path))
    stored = dataset.GetRasterBand(band)
    return np.where(stored.GetMaskBand().ReadAsArray(), stored.ReadAsArray().astype(float), np.nan)


def write_features(path, geometries, crs=UTM, **attributes):
    """A GeoPackage from WKT (None for no geometry), with one list of values per attribute."""
    source = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    shapes = [ogr.CreateGeometryFromWkt(wkt) if wkt else None for wkt in geometries]
    kind = next((shape.GetGeometryType() for shape in shapes if shape), ogr.wkbPoint)
    layer = source.CreateLayer(Path(path).stem, spatial_reference(crs) if crs else None, kind)
    for name, values in attributes.items():
        example = next(value for value in values if value is not None)
        field_type = (
            ogr.OFTString if isinstance(example, str) else ogr.OFTInteger64 if isinstance(example, int) else ogr.OFTReal
        )
        layer.CreateField(ogr.FieldDefn(name, field_type))
    layer.StartTransaction()
    for index, shape in enumerate(shapes):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(shape)
        for name, values in attributes.items():
            feature[name] = values[index]
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return str(path)


def write_deposits(path, rows, columns, crs=UTM, transform=(LEFT, CELL, 0, TOP, 0, -CELL), **attributes):
    """Points at the centres of those cells."""
    centres = (gdal.ApplyGeoTransform(transform, float(c) + 0.5, float(r) + 0.5) for r, c in zip(rows, columns))
    return write_features(path, [f"POINT ({x!r} {y!r})" for x, y in centres], crs, **attributes)


def box(row, column, height, width):
    """WKT of those cells on the default grid."""
    left, top, right, bottom = (
        LEFT + column * CELL,
        TOP - row * CELL,
        LEFT + (column + width) * CELL,
        TOP - (row + height) * CELL,
    )
    return f"POLYGON (({left} {top}, {right} {top}, {right} {bottom}, {left} {bottom}, {left} {top}))"


def read_table(path):
    """A list of dicts."""
    source = ogr.Open(str(path))
    return [feature.items() for feature in source.GetLayer()]


def read_text(path):
    return Path(path).read_text(encoding="utf-8")
