"""What holds for every tool that makes evidence from survey data."""

import pickle

import numpy as np
import pytest
import support
from support import read_raster, write_raster

from prospectivity.core.raster.job import Job


@pytest.mark.parametrize(
    "tool", ["linedensity", "interpolate", "bandratio", "principalcomponents", "filter", "fuzzyoverlay"]
)
def test_results_lie_on_the_study_grid_and_survive_the_trip_to_a_worker(run, tmp_path, monkeypatch, small_tiles, tool):
    inside = np.tri(40, 50, 20, np.uint8)
    grid = write_raster(tmp_path / "grid.tif", inside, 0)
    values = np.random.default_rng(0).uniform(0.1, 1, (2, 120, 120))
    image = write_raster(tmp_path / "i.tif", values, crs="EPSG:4326", transform=(116.99, 0.001, 0, -27.1, 0, -0.001))
    samples = support.write_deposits(tmp_path / "soil.gpkg", [5, 30, 20], [5, 9, 44], Au=[1.0, 2.0, 3.0])
    parameters = {
        "linedensity": {"INPUT": support.write_features(tmp_path / "rock.gpkg", [support.box(3, 3, 9, 9)])},
        "interpolate": {"INPUT": samples, "FIELD": "Au"},
        "bandratio": {"INPUT": image},
        "filter": {"INPUT": image, "RADIUS": 9000},
    }.get(tool, {"INPUTS": [image]})
    whole = read_raster(run(tool, GRID=grid, **parameters)["OUTPUT"])
    assert np.array_equal(np.isfinite(whole), inside)

    in_threads = Job.map
    monkeypatch.setattr(Job, "map", lambda job, task, items: in_threads(job, pickle.loads(pickle.dumps(task)), items))
    small_tiles()
    assert np.array_equal(read_raster(run(tool, GRID=grid, **parameters)["OUTPUT"]), whole, equal_nan=True)
