import numpy as np
import pytest
import support
from district import District

from prospectivity.core.raster.job import Job


def pytest_configure(config):
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":  # where any library's errstate can undo another thread's
        config.addinivalue_line("filterwarnings", "default:.* encountered in:RuntimeWarning")


@pytest.fixture(scope="session")
def qgis():
    return support.start_qgis()


@pytest.fixture
def run(qgis, tmp_path):
    """Runs a tool through Processing. See `support.Runner`."""
    return support.Runner(tmp_path)


@pytest.fixture
def small_tiles(monkeypatch):
    """Call it to make every later pass use many tiles of an awkward shape."""
    return lambda shape=(16, 48): monkeypatch.setattr(Job, "tile_shape", lambda *_: shape)


@pytest.fixture(scope="session")
def murchison(qgis, tmp_path_factory):
    """The sample's layers, and evidence made from them on 500 m cells."""
    run = support.Runner(tmp_path_factory.mktemp("murchison"))
    layers = {name: support.sample(name) for name in ("gold", "faults", "greenstone", "study_area")}
    grid = run("studygrid", AREA=layers["study_area"], CELL_SIZE=500)["OUTPUT"]
    return {
        **layers,
        "grid": grid,
        "fault_distance": run("distance", INPUT=layers["faults"], GRID=grid)["OUTPUT"],
        "greenstone_map": run("rasterize", INPUT=layers["greenstone"], GRID=grid)["OUTPUT"],
    }


@pytest.fixture
def district(run):
    return District(run)


@pytest.fixture
def textbook(tmp_path):
    pattern = (np.arange(10_000) < 3_600).reshape(100, 100)
    deposits = support.write_deposits(tmp_path / "deposits.gpkg", *np.divmod(np.r_[0:180, 5_000:5_020], 100))
    return support.write_raster(tmp_path / "pattern.tif", pattern), deposits
