"""A report's verdict allows for what chance would fit."""

import numpy as np
import pytest
import support  # noqa: F401 (makes the package importable)
from scipy.ndimage import gaussian_filter

import prospectivity as pm
from prospectivity.core.raster.band import Band
from prospectivity.core.raster.grid import Grid
from prospectivity.core.raster.shapes import Points

GRID = Grid(0, 8000, 100, 100, 80, 80)


def verdict(learner, seed, smoothing, telling=False):
    random = np.random.default_rng(seed)
    layers = gaussian_filter(random.normal(size=(10, 80, 80)), (0, smoothing, smoothing))
    places = np.repeat(random.uniform(10, 70, (5, 2)), 4, axis=0) + random.normal(0, 2, (20, 2))  # five camps
    if telling:
        places = np.column_stack(np.unravel_index(np.argsort(layers[0], None)[-200::10], (80, 80)))
    bands = [Band.from_array(f"layer {index}", values, GRID) for index, values in enumerate(layers)]
    study = pm.Study(continuous=bands, deposits=Points(np.column_stack(GRID.centres(*places.T))))
    first = study.fit(learner).describe().verdict[0]
    return getattr(first, "text", first)


@pytest.mark.parametrize("learner", [pm.WeightsOfEvidence(), pm.LogisticRegression()], ids=lambda learner: learner.id)
@pytest.mark.parametrize("smoothing", [0, 4])
def test_ten_layers_of_noise_fit_no_better_than_chance(learner, smoothing):
    verdicts = [verdict(learner, seed, smoothing) for seed in range(4)]
    assert sum("no better than chance" in text for text in verdicts) >= 3
    assert not [text for text in verdicts if "deposits well" in text or "very well" in text]


def test_one_telling_layer_among_them_fits_well():
    assert "well" in verdict(pm.WeightsOfEvidence(), 0, 1, telling=True)
