import numpy as np
import pytest
import support
from osgeo import gdal
from support import read_raster, read_table, write_raster

from prospectivity.core.multivariate.components import Components

PATCH = np.s_[20:30, 40:55]


def scene(seed=0, shape=(60, 80)):
    """Six bands of terrain brightness and vegetation, with a patch that reflects in band 4 and absorbs in band 6."""
    random = np.random.default_rng(seed)
    spectra = np.array([[20, 24, 28, 30, 27, 26], [-6, -9, 16, 2, -3, -4]])
    bands = 300 + np.tensordot(spectra.T, random.normal(size=(2, *shape)), 1) + random.normal(size=(6, *shape))
    bands[3][PATCH] += 9
    bands[5][PATCH] -= 12
    return bands.astype(np.float32)


def all_bands(path):
    return np.array([read_raster(path, band + 1) for band in range(gdal.Open(path).RasterCount)])


@pytest.mark.parametrize("matrix", ["covariance", "correlation"])
@pytest.mark.parametrize("log", [False, True])
def test_components_match_numpys_eigendecomposition(run, tmp_path, matrix, log):
    bands = scene() * np.float32([1, 10, 1, 0.5, 1, 3])[:, None, None]
    bands[1, :7] = bands[4, :, :5] = np.nan
    paths = [write_raster(tmp_path / f"{name}.tif", band) for name, band in zip("zyxwvu", bands)]
    result = run("principalcomponents", INPUTS=paths, MATRIX=matrix, LOG=log, TABLE=True)

    known = np.isfinite(bands).all(axis=0)
    values = np.log(bands[:, known].astype(float)) if log else bands[:, known].astype(float)
    values -= values.mean(axis=1, keepdims=True)
    values /= values.std(axis=1, ddof=1, keepdims=True) if matrix == "correlation" else 1
    variances, vectors = np.linalg.eigh(np.cov(values))
    rows = read_table(result["TABLE"])
    loadings = np.reshape([row["loading"] for row in rows], (6, 6))
    vectors = vectors.T[::-1] * np.sign(np.sum(vectors.T[::-1] * loadings, axis=1))[:, None]
    assert [row["layer"] for row in rows[:6]] == list("zyxwvu")
    assert loadings == pytest.approx(vectors, abs=1e-4 if log else 1e-9)
    assert [row["eigenvalue"] for row in rows[::6]] == pytest.approx(variances[::-1], rel=1e-5 if log else 1e-9)
    assert result["VARIANCE_SHARE"] == pytest.approx(variances[-1] / variances.sum())
    scores = all_bands(result["OUTPUT"])
    assert np.isnan(scores[:, ~known]).all()
    np.testing.assert_allclose(scores[:, known], vectors @ values, atol=2e-4 * values.std())


@pytest.mark.parametrize("matrix", ["covariance", "correlation"])
@pytest.mark.parametrize(("reflects", "absorbs"), [(4, 6), (6, 4)])
def test_a_planted_patch_is_bright_whichever_sign_its_eigenvector_has(run, tmp_path, matrix, reflects, absorbs):
    bands = scene()
    if reflects == 6:  # the opposite mineral leaves the covariances, and so the eigenvector, as they were
        bands = 600 - bands
    image = write_raster(tmp_path / "aster.tif", bands)
    options = {"BANDS": "1, 3-4 and 6", "REFLECTS": reflects, "ABSORBS": absorbs, "MATRIX": matrix}
    result = run("principalcomponents", INPUTS=[image], **options)
    (scores,) = all_bands(result["OUTPUT"])
    background = np.ones(scores.shape, bool)
    background[PATCH] = False
    assert scores[PATCH].min() > scores[background].max()
    named = run("principalcomponents", INPUTS=[image], COMPONENT=result["FIRST_COMPONENT"], **options)
    assert np.array_equal(read_raster(named["OUTPUT"]), scores)


@pytest.mark.parametrize(
    ("loadings", "reflects", "absorbs", "published"),
    [
        ("0.34 0.38 0.68 0.52  0.41 0.62 -0.65 0.14  -0.33 -0.30 -0.31 0.84  0.78 -0.62 -0.08 0.06", 1, 2, 2),
        ("-0.32 -0.71 -0.53 -0.34  -0.46 0.68 -0.34 -0.46  0.81 0.13 -0.51 -0.24  0.16 0.13 0.58 -0.79", 2, 3, 4),
    ],
    ids=["iron oxide", "hydroxyl"],
)
def test_picks_the_components_of_the_pucheng_study(loadings, reflects, absorbs, published):
    ones = np.ones(4)
    components = Components(list("abcd"), 99, ones, ones, ones, np.array(loadings.split(), float).reshape(4, 4))
    assert components.for_mineral(reflects, absorbs) + 1 == published


def test_many_tiles_equal_one_on_real_terrain(run, small_tiles):
    image = support.reference("ecuador/ta.tif")
    whole = all_bands(run("principalcomponents", INPUTS=[image])["OUTPUT"])
    small_tiles()
    assert np.array_equal(all_bands(run("principalcomponents", INPUTS=[image])["OUTPUT"]), whole, equal_nan=True)


def test_a_scenes_border_of_zeros_is_no_measurement(run, tmp_path):
    bands = scene().astype(np.uint16)
    bands[:, :9] = bands[:, -4:] = 0
    bare, declared = (write_raster(tmp_path / f"{nodata}.tif", bands, nodata) for nodata in (None, 0))
    expected = all_bands(run("principalcomponents", INPUTS=[declared])["OUTPUT"])
    assert np.array_equal(all_bands(run("principalcomponents", INPUTS=[bare])["OUTPUT"]), expected, equal_nan=True)
    assert "read as nodata" in run.log


def test_the_report_keeps_names_as_text(run, tmp_path):
    image = write_raster(tmp_path / "aster.tif", scene()[:3], names=["<b>", "$x^$", "=SUM(1)"])
    result = run("principalcomponents", INPUTS=[image], REPORT=True, TABLE=tmp_path / "loadings.csv")
    assert "&lt;b&gt;" in support.read_text(result["REPORT"])
    assert "'=SUM(1)" in support.read_text(result["TABLE"])


def test_bad_input(run, tmp_path):
    bands = scene()
    image, single = write_raster(tmp_path / "aster.tif", bands), write_raster(tmp_path / "one.tif", bands[0] - 300)
    flat = write_raster(tmp_path / "flat.tif", bands[0] * 0 + 0.1)
    empty = write_raster(tmp_path / "empty.tif", bands[0] * np.nan)
    run.fails("at least two", "principalcomponents", INPUTS=[single])
    run.fails("'flat' has the same value", "principalcomponents", INPUTS=[image, flat])
    run.fails("Only 0 cells", "principalcomponents", INPUTS=[image, empty])
    run.fails("'one' holds −.*no logarithm", "principalcomponents", INPUTS=[image, single], LOG=True)
    run.fails("from 1 to 6", "principalcomponents", INPUTS=[image], BANDS="1,7")
    run.fails("from 1 to 6", "principalcomponents", INPUTS=[image], BANDS="1, 3N")
    run.fails("both or neither", "principalcomponents", INPUTS=[image], REFLECTS=4)
    run.fails("band 6 is not among", "principalcomponents", INPUTS=[image], BANDS="1-4", REFLECTS=4, ABSORBS=6)
    run.fails("no more components", "principalcomponents", INPUTS=[image], COMPONENT=7)
