from harness import Case, in_job

from prospectivity.core.belief.expert import Opinion
from prospectivity.core.belief.learner import EvidentialBelief
from prospectivity.core.tasks.methods.combinebeliefs import combine_beliefs
from prospectivity.core.tasks.methods.expertbelief import expert_belief
from prospectivity.core.tasks.study import Study
from prospectivity.core.tasks.treat.buffer import buffer_classes
from prospectivity.core.tasks.treat.classify import classify
from prospectivity.core.tasks.treat.regroup import regroup_classes

OPINIONS = [Opinion("<80", 0.1, 0.5), Opinion("80-150", 0.3, 0.2), Opinion(">150", 0.6, 0.1)]


def case(name, tool, inputs, work, **options):
    """`work(job, inputs, path)` is the same job in plain Python."""
    api = in_job(lambda job, data, out: work(job, inputs(data), out / "result.tif"))
    return Case(
        f"{tool}, {name}", tool, lambda data, out: {**inputs(data), "OUTPUT": out / "result.tif"}, api, **options
    )


def believe(job, inputs, path):
    study = Study(inputs.get("CATEGORICAL", []), inputs.get("CONTINUOUS", []), deposits=inputs["DEPOSITS"], job=job)
    study.fit(EvidentialBelief(operator=inputs.get("OPERATOR", "OR"))).predict(path)


def belief(name, given_as, layers, operator="OR", count=500, sizes=("large",)):
    def inputs(data):
        return {given_as: layers(data), "DEPOSITS": data.deposits(count), "OPERATOR": operator}

    return case(name, "evidentialbelief", inputs, believe, sizes=sizes)


def ranges(data):
    return data.by_tool("ranges", lambda job, path: classify(data.measurements(1)[0], path, job=job))


def combination(count, operator):
    def inputs(data):
        def made(index, layer):
            given = {"CONTINUOUS": [layer], "DEPOSITS": data.deposits()}
            return data.by_tool(f"belief{index}", lambda job, path: believe(job, given, path))

        return {"INPUTS": [made(*item) for item in enumerate(data.measurements(count))], "OPERATOR": operator}

    def work(job, given, path):
        combine_beliefs(given["INPUTS"], path, operator=operator, job=job)

    return case(f"{count} maps, {operator}", "combinebeliefs", inputs, work)


def buffering(name, choices):
    def inputs(data):
        return {"INPUT": data.classes(1)[0], "COVER": "1 to 10" if data.side else "absent", **choices(data)}

    def work(job, given, path):
        proposal = {"distance": given.get("DISTANCE"), "deposits": given.get("DEPOSITS")}
        buffer_classes(given["INPUT"], path, cover=given["COVER"], **proposal, job=job)

    return case(name, "bufferclasses", inputs, work)


CASES = [
    belief("8 classed layers", "CATEGORICAL", lambda data: data.classes(), sizes=("small", "large")),
    belief("8 Float32 layers", "CONTINUOUS", lambda data: data.measurements(), sizes=("small", "large")),
    belief("one classed layer", "CATEGORICAL", lambda data: data.classes(1)),
    belief("AND, Int32, striped LZW", "CATEGORICAL", lambda data: data.classes(dtype="int32", layout="striped"), "AND"),
    belief("30 classed layers", "CATEGORICAL", lambda data: data.classes(30)),
    belief("100,000 deposits", "CATEGORICAL", lambda data: data.classes(), count=100_000),
    combination(2, "AND"),
    combination(4, "OR"),
    case(
        "three ranges",
        "expertbelief",
        lambda data: {
            "INPUT": data.measurements(1)[0],
            "BELIEFS": ",".join(str(cell) for row in OPINIONS for cell in row),
        },
        lambda job, given, path: expert_belief(given["INPUT"], OPINIONS, path, job=job),
    ),
    case(
        "percentiles",
        "classify",
        lambda data: {"INPUT": data.measurements(1)[0]},
        lambda job, given, path: classify(given["INPUT"], path, job=job),
    ),
    case(
        "proposed",
        "regroupclasses",
        lambda data: {"INPUT": ranges(data), "DEPOSITS": data.deposits()},
        lambda job, given, path: regroup_classes(given["INPUT"], path, deposits=given["DEPOSITS"], job=job),
    ),
    buffering("5 cells", lambda data: {"DISTANCE": 5 * data.cell_size}),
    buffering("proposed", lambda data: {"DEPOSITS": data.deposits()}),
]
