import numpy as np
import planted_tails
from harness import Case, in_job

from prospectivity.core.extremes import eqd
from prospectivity.core.extremes.analysis import ThresholdOptions, analyse
from prospectivity.core.extremes.flagging import flag_assays
from prospectivity.core.extremes.sample import Sample
from prospectivity.core.samples.assays import read_assays
from prospectivity.core.samples.headings import SYMBOLS
from prospectivity.core.tasks.anomalies.associations import associations
from prospectivity.core.tasks.anomalies.raster import extreme_value_raster

PAPER_ROWS = 14_309


def assays(rows):
    return planted_tails.planted(0, rows).round(2)


def scipy_loop(data, out):
    """The same search over the same resamples, which must end at the same candidate or its neighbour."""
    from scipy.stats import genpareto

    sample = Sample.of(assays(PAPER_ROWS))
    ours = analyse(sample, ThresholdOptions("eqd"))

    def gap(amounts):
        shape, _, scale = genpareto.fit(amounts, floc=0)
        fitted = genpareto.ppf(eqd.PROBABILITIES, shape, scale=scale)
        return np.abs(fitted - np.quantile(amounts, eqd.PROBABILITIES)).mean()

    def work():
        tails = [sample.excesses(fit.threshold) for fit in ours.scan]
        gaps = [np.mean([gap(amounts) for amounts in tail.amounts[eqd.resamples(tail)]]) for tail in tails]
        assert abs(np.argmin(gaps) - np.argmin(ours.discrepancies)) <= 1, "scipy picks another threshold"

    return work


def samples_case(rows, method="auto", **options):
    def table(data):
        return data.made(
            f"assays{rows}.csv", lambda path: planted_tails.write_csv(path, id=range(rows), Cu=assays(rows))
        )

    def parameters(data, out):
        return {"INPUT": table(data), "FIELDS": "Cu", "METHOD": method, "OUTPUT": out / "flagged.gpkg"}

    def api(data, out):
        cells = assays(rows).astype(str).tolist()
        return lambda: flag_assays(read_assays(cells, "Cu"), ThresholdOptions(method))

    name = f"extremevalue, {method}, {rows:,} rows"
    return Case(name, "extremevalue", parameters, api, floor=False, sizes=("large",), **options)


def raster_parameters(data, out):
    return {"INPUT": data.measurements(1)[0], "OUTPUT": out / "anomalies.tif"}


@in_job
def raster_api(job, data, out):
    extreme_value_raster(data.measurements(1)[0], out / "anomalies.tif", job=job)


def survey(data):
    def make(path):
        values = np.random.default_rng(0).lognormal(2, 1, (30, 20_000)).round(2)
        planted_tails.write_csv(path, **dict(zip(SYMBOLS, np.where(values < 1, -1, values).tolist())))

    return data.made("survey.csv", make)


def associations_parameters(data, out):
    return {"INPUT": survey(data), "PATHFINDERS": "As;Cu;Zn", "OUTPUT": out / "scores.gpkg"}


@in_job
def associations_api(job, data, out):
    associations(survey(data), pathfinders=["As", "Cu", "Zn"], job=job).features.save(out / "scores.gpkg", job)


CASES = [
    Case(
        "associations, 20,000 samples of 30 elements",
        "associations",
        associations_parameters,
        associations_api,
        floor=False,
        sizes=("large",),
    ),
    samples_case(PAPER_ROWS, "eqd", peers={"scipy's genpareto.fit": scipy_loop}),
    *(samples_case(rows) for rows in (10_000, 100_000, 1_000_000)),
    Case("extremevalueraster", "extremevalueraster", raster_parameters, raster_api),
]
