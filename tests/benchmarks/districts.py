"""Prints the manual's table of hidden camps on seven real cases. Needs the reference data and scikit-learn.

Name learners to test only those, beside the peers' rule and a stock forest. With --cache, each case's sample and
the two peers' results are kept in that folder, which saves most of the time of later runs.
"""

import argparse
import pickle
import sys
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import SCRATCH, Runner, reference, sample, start_qgis

from prospectivity.core.consensus.candidates import by_name, default_names
from prospectivity.core.consensus.choice import held_out_consensus
from prospectivity.core.learning.learner import Learner
from prospectivity.core.learning.model import PROBABILITY, Model
from prospectivity.core.learning.registry import variants
from prospectivity.core.raster.job import Job
from prospectivity.core.tasks.study import Study
from prospectivity.core.validation.trial import Trial
from prospectivity.core.wofe.learner import WeightsOfEvidence

RULE, FOREST = "Peers' rule", "Stock forest"


def murchison():
    start_qgis()
    run = Runner(SCRATCH)
    grid = run("studygrid", AREA=sample("study_area"), CELL_SIZE=500)["OUTPUT"]
    greenstone = run("rasterize", INPUT=sample("greenstone"), GRID=grid)["OUTPUT"]
    return Study(greenstone, run("distance", INPUT=sample("faults"), GRID=grid)["OUTPUT"], deposits=sample("gold"))


def cloncurry():
    return Study(
        [reference(f"cloncurry/{name}.tif") for name in ("multiclass/StratNo", "binary/Dist2Fault")],
        [reference(f"cloncurry/multiclass/{name}.tif") for name in ("Dist2Breccia", "FaultDensity")],
        deposits=reference("cloncurry/IOCG_Deposits.shp"),
    )


def ecuador():
    landslides, mask = (
        f"{reference('ecuador/ecuador.gpkg')}|layername={name}" for name in ("landslides", "study_mask")
    )
    return Study(continuous=reference("ecuador/ta.tif"), deposits=landslides, study_area=mask)


def district(name):
    folder = Path(reference(f"districts/{name}"))
    evidence = [sorted(folder.glob(f"{kind}/*.tif")) for kind in ("categorical", "continuous")]
    return Study(*evidence, deposits=folder / "deposits.gpkg")


CASES = {
    "Murchison": murchison,
    "Cloncurry": cloncurry,
    "Australia": partial(district, "australia_gold"),
    "China": partial(district, "south_china_lithium"),
    "S. Australia": partial(district, "sa_nickel"),
    "Missouri": partial(district, "missouri_mrds"),
    "Ecuador": ecuador,  # landslides, and not ore
}


@dataclass(frozen=True)
class StockForest(Learner):
    """scikit-learn's defaults, against as many random cells as there are deposits."""

    def fit(self, training):
        from sklearn.ensemble import RandomForestClassifier

        return StockModel(training, RandomForestClassifier(random_state=0))


class StockModel(Model):
    classes = contributions = to_json = from_json = None  # it is only ever scored

    def __init__(self, training, classifier):
        self.model, self.names, count = self, training.names, training.deposit_count
        self.medians = [np.median(cells.known()) for cells in training.sample.layers]
        barren = training.sample.take(np.random.default_rng(count).integers(training.sample.size, size=count))
        examples = np.concatenate([self.columns(training.deposits), self.columns(barren)])
        self.classifier = classifier.fit(examples, np.repeat([1, 0], count))

    def columns(self, batch):
        return np.column_stack([np.where(c.present(), c.values, m) for c, m in zip(batch.layers, self.medians)])

    def predict(self, batch, wanted=()):
        return {PROBABILITY: self.classifier.predict_proba(self.columns(batch))[:, 1]}


PEERS = {RULE: WeightsOfEvidence("classic", "contrast"), FOREST: StockForest()}


def cached(folder, name, make):
    if folder is None:
        return make()
    path = Path(folder) / f"{name}.pickle"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def training_of(case, cache=None):
    """The case's sample in memory. Its rasters are opened only for what the cache lacks."""
    studies = []

    def study():
        if not studies:
            studies.append(CASES[case]())
        return studies[0]

    def without_functions():
        training = study().training
        return replace(
            training, scan=None, check=int, ground=replace(training.ground, overview=None, check=int, derived={})
        )

    def overview(step):
        return cached(cache, f"{case}-overview-{step}", lambda: study().training.ground.overview(step))

    training = cached(cache, case, without_functions)
    return replace(training, ground=replace(training.ground, overview=overview))


def skills_on(case, learners, cache=None, seed=1):
    trial = Trial(training_of(case, cache), seed=seed)
    with Job() as job:
        mapper = partial(job.map, local=True)

        def test_peers():
            return {name: trial.test(peer, mapper).skill for name, peer in PEERS.items()}

        peers = cached(cache, f"{case}-peers-{seed}", test_peers)
        tests = {name: trial.test(learner, mapper) for name, learner in learners.items()}
        if set(default_names()) <= set(learners):
            maps = {name: tests[name].maps for name in default_names()}
            tests["consensus"] = held_out_consensus(trial, by_name(), maps, mapper)
        return {name: test.skill for name, test in tests.items()} | peers


def print_table(skills):
    """`skills` are by case, and then by learner."""
    print(
        f"| Search area (%), AUC | {' | '.join(skills)} | Mean | ÷ rule | ÷ forest |\n|---|{'--:|' * (len(skills) + 3)}"
    )
    rows = {name: [case[name] for case in skills.values()] for name in next(iter(skills.values()))}
    means = {name: np.exp(np.mean([np.log(skill.search_area) for skill in row])) for name, row in rows.items()}
    for name in sorted(rows, key=means.get):
        cells = [f"{100 * skill.search_area:.1f}, {skill.auc:.2f}" for skill in rows[name]]
        cells.append(f"{100 * means[name]:.1f}, {np.mean([skill.auc for skill in rows[name]]):.3f}")
        print(f"| {name} | {' | '.join(cells)} | {means[name] / means[RULE]:.2f} | {means[name] / means[FOREST]:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--cache")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    learners = {name: variants()[name] for name in arguments.learners or variants()}
    skills = {}
    for case in arguments.cases:
        start = time.perf_counter()
        skills[case] = skills_on(case, learners, arguments.cache, arguments.seed)
        print(f"{case}: {time.perf_counter() - start:.1f} s", file=sys.stderr)
    print_table(skills)


if __name__ == "__main__":
    main()
