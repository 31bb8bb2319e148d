"""What QGIS 4 and PyQt6 no longer take, as far as QGIS 3 can tell. pyproject.toml makes deprecated calls errors."""

import ast
import enum

import pytest
from qgis import core, gui
from qgis.PyQt import QtCore, QtGui, QtWidgets, QtXml
from support import ROOT

CLASSES = {
    name: value
    for module in (core, gui, QtCore, QtGui, QtWidgets, QtXml)
    for name, value in vars(module).items()
    if isinstance(value, type)
}
REMOVED = {"exec_", "print_", "QRegExp", "QDesktopWidget", "QTextCodec"}
# Used only before QGIS 3.38, where QgsField takes nothing else
FOR_OLD_QGIS = {"QVariant.Double", "QVariant.LongLong", "QVariant.String"}


def is_unscoped_enum(node):
    if not (isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)):
        return False
    value = getattr(CLASSES.get(node.value.id), node.attr, None)
    return isinstance(value, enum.Enum) or (isinstance(value, int) and type(value) is not int)


def qt5_only(source):
    for node in ast.walk(ast.parse(source)):
        if (name := getattr(node, "attr", getattr(node, "id", None))) in REMOVED:
            yield name
        elif is_unscoped_enum(node):
            yield ast.unparse(node)


def test_the_source_uses_nothing_that_qt6_removed():
    for path in [ROOT / "plugin.py", *ROOT.glob("algorithms/**/*.py")]:
        assert set(qt5_only(path.read_text(encoding="utf-8"))) <= FOR_OLD_QGIS, path


@pytest.mark.skipif(QtCore.QT_VERSION >= 0x60000, reason="these names are gone")
def test_the_check_tells_old_from_new():
    old = ["Qt.ISODate", "QgsProcessing.TypeRaster", "QgsWkbTypes.Point", "exec_"]
    assert list(qt5_only("\n".join(old))) == old
    assert not list(qt5_only("Qt.DateFormat.ISODate, QgsProcessing.SourceType.TypeRaster, Qgis.QGIS_VERSION_INT"))
