"""The validation tools together: on a cluster, and in a project."""

from pathlib import Path

from pytest import approx
from support import read_table
from test_cluster import local_cluster


def test_a_cluster_gives_the_same_results(run, textbook):
    evidence = {"CONTINUOUS": [textbook[0]], "DEPOSITS": textbook[1]}
    fit = run("weightsofevidence", **evidence, MODEL=True)

    def tables(**where):
        return [
            *read_table(run("comparemethods", **evidence, FOLDS=2, TABLE=True, **where)["TABLE"]),
            *read_table(run("validate", MAPS=[fit["OUTPUT"]], DEPOSITS=textbook[1], TABLE=True, **where)["TABLE"]),
            *read_table(run("targets", INPUT=fit["OUTPUT"], MODEL=fit["MODEL"], **evidence, **where)["OUTPUT"]),
        ]

    with local_cluster(1) as cluster:
        assert tables(SCHEDULER=cluster.scheduler_address) == [approx(row) for row in tables()]


def test_a_project_opens_styled(run, tmp_path, murchison):
    from qgis.core import QgsProject

    from prospectivity.algorithms.project import write_project

    fit = run("weightsofevidence", CATEGORICAL=[murchison["greenstone_map"]], DEPOSITS=murchison["gold"], TABLE=True)
    targets = run("targets", INPUT=fit["OUTPUT"], DEPOSITS=murchison["gold"])["OUTPUT"]
    write_project(tmp_path / "p.qgz", {"Map": Path(fit["OUTPUT"])}, {"Weights": Path(fit["TABLE"])}, Path(targets))
    project = QgsProject()
    assert project.read(str(tmp_path / "p.qgz"))
    layers = {layer.name(): layer for layer in project.mapLayers().values()}
    assert [layer.isValid() for layer in layers.values()] == [True] * 7
    assert project.crs().authid() == "EPSG:20350"
    assert layers["Map"].renderer().type() == "singlebandpseudocolor"
    assert layers["Targets"].labelsEnabled()
    assert {target["status"] for target in layers["Targets"].getFeatures()} == {"known", "no known deposit"}
