"""The shipped modeler files are what their scripts build."""

import pytest
import write_models
from qgis.core import QgsProcessingModelAlgorithm


def content(model):
    """All but the layout, which QGIS's versions store differently."""
    steps = {
        name: (
            step.algorithmId(),
            step.description(),
            step.comment().description(),
            {key: [source.toVariant() for source in sources] for key, sources in step.parameterSources().items()},
        )
        for name, step in model.childAlgorithms().items()
    }
    parameters = {
        each.description(): (each.type(), str(each.defaultValue() or ""), int(each.flags()))
        for each in model.parameterDefinitions()
    }
    return steps, parameters, model.helpContent()


def test_every_file_has_a_script():
    assert sorted(path.stem for path in write_models.FOLDER.glob("*.model3")) == write_models.NAMES


@pytest.mark.parametrize("name", write_models.NAMES)
def test_the_file_is_current_and_valid(qgis, name):
    shipped = QgsProcessingModelAlgorithm()
    assert shipped.fromFile(str(write_models.FOLDER / f"{name}.model3"))
    assert content(shipped) == content(write_models.build(name)), write_models.__doc__
    # Later versions of QGIS would name the outputs otherwise than scripts expect.
    assert all(":" in output.name() for output in shipped.destinationParameterDefinitions()), write_models.__doc__
    assert shipped.validate() == (True, [])
