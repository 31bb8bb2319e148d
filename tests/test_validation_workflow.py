"""The validation tools together, on a cluster."""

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
