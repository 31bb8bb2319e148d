"""Save the ready models with the oldest QGIS: QGIS=system .ci/with-qgis test python3 tests/write_models.py [NAME…]"""

import importlib
import sys

import support

FOLDER = support.ROOT / "algorithms" / "models"
NAMES = sorted({path.stem for path in (support.ROOT / "tests" / "ready_models").glob("[!_]*.py")} - {"workflow"})


def build(name):
    support.start_qgis()
    return importlib.import_module(f"ready_models.{name}").model.build()


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        assert build(name).toFile(str(FOLDER / f"{name}.model3"))
