"""Staging and pasted commands with nothing but Python, so that `make test-windows` can run them under Wine."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import types
import unittest
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

# The checkout may have any name, and links need a privilege on Windows.
package = sys.modules["checkout"] = types.ModuleType("checkout")
package.__path__ = [str(Path(__file__).resolve().parents[2])]
MODULES = "errors", "shell", "raster.replacing", "raster.staging"
errors, shell, replacing, staging = (importlib.import_module(f"checkout.core.{name}") for name in MODULES)
on_windows = unittest.skipUnless(sys.platform == "win32", "only Windows does this")


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder, self.files = Path(folder.name).resolve(), staging.Staging()
        self.earlier = {"map.tif": "old map", "map.tif.ovr": "old pyramids", "table.csv": "old table"}
        for name, text in self.earlier.items():
            (self.folder / name).write_text(text)
        patience = mock.patch.object(replacing, "PATIENCE", 0.3)
        patience.start()
        self.addCleanup(patience.stop)

    def stage_both(self):
        for name in ("map.tif", "table.csv"):
            self.files.stage(self.folder / name).write_text("new")

    def assert_left(self, expected):
        self.files.clean()
        self.assertEqual({file.name: file.read_text() for file in self.folder.iterdir()}, expected)

    def assert_replaced(self):
        self.assert_left({"map.tif": "new", "table.csv": "new"})

    def test_a_commit_replaces_all_and_drops_what_is_stale(self):
        self.stage_both()
        self.files.commit()
        self.assert_replaced()

    def test_a_late_failure_brings_every_file_back(self):
        @contextmanager
        def failing():
            raise errors.InputError("late")
            yield

        self.stage_both()
        self.files.stage(self.folder / "new" / "folder" / "more.tif").write_text("new")
        self.files.also(failing)
        self.assertRaisesRegex(errors.InputError, "late", self.files.commit)
        self.assert_left(self.earlier)

    def test_an_unwritable_folder_is_refused_at_once(self):
        with mock.patch("os.mkdir", side_effect=PermissionError(13, "Access is denied")) as attempts:
            self.assertRaisesRegex(errors.InputError, "Access is denied", self.files.stage, self.folder / "a.tif")
        self.assertEqual(attempts.call_count, 1)

    def test_the_staging_folder_is_not_private(self):
        """On Windows, mode 0o700 makes a folder private, and the files that are moved out of it."""
        with mock.patch("os.mkdir", wraps=os.mkdir) as made:
            self.files.stage(self.folder / "a.tif")
        self.assertEqual([call.args[1] for call in made.call_args_list], [0o777])

    def test_names_that_differ_only_in_case_are_one_output(self):
        self.files.reserve(self.folder / "a.tif")
        self.assertRaisesRegex(errors.InputError, "Two outputs", self.files.reserve, self.folder / "A.TIF")

    @on_windows
    def test_an_input_is_known_in_any_case_and_with_either_slash(self):
        self.files.protect([(self.folder / "MAP.TIF").as_posix()])
        self.assertRaisesRegex(errors.InputError, "also an input", self.files.reserve, self.folder / "map.tif")

    @on_windows
    def test_an_open_file_is_refused_before_the_work(self):
        with (self.folder / "table.csv").open():
            self.assertRaisesRegex(errors.InputError, "has it open", self.files.reserve, self.folder / "table.csv")
        self.assert_left(self.earlier)

    @on_windows
    def test_a_file_opened_during_the_work_leaves_all_as_it_was(self):
        self.stage_both()
        with (self.folder / "table.csv").open():
            self.assertRaisesRegex(errors.InputError, "table.csv.*has it open", self.files.commit)
        self.assert_left(self.earlier)

    @on_windows
    def test_a_file_held_for_a_moment_is_waited_for(self):
        self.stage_both()
        scanner = (self.folder / "map.tif").open()
        threading.Thread(target=lambda: (time.sleep(0.1), scanner.close())).start()
        self.files.commit()
        self.assert_replaced()

    @on_windows
    def test_a_file_that_the_project_holds_is_released_for_the_commit(self):
        layer = (self.folder / "map.tif").open()

        @contextmanager
        def released():
            layer.close()
            yield

        self.files.held_open, self.files.while_committing = lambda path: path.name == "map.tif", released
        self.stage_both()
        self.files.commit()
        self.assert_replaced()


class Commands(unittest.TestCase):
    def test_the_shell_passes_every_argument_unchanged(self):
        arguments = ["A=C:\\my data\\a&b (1).gpkg|layername=x", "B=C:\\folder\\", "C=a|subset=\"n\" > 'x' ^ 5 %"]
        with tempfile.TemporaryDirectory() as folder:
            script, pasted = Path(folder, "show.py"), Path(folder, "pasted.bat")
            script.write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
            command = shell.command_line(f'"{sys.executable}" "{script}"', arguments)
            if sys.platform == "win32":
                pasted.write_text("@echo off\n" + command.replace("%", "%%") + "\n")  # as a batch file must spell it
                command = str(pasted)
            shown = subprocess.run(command, shell=True, capture_output=True, text=True).stdout
        self.assertEqual(json.loads(shown), arguments)

    def test_what_cmd_cannot_pass_is_known(self):
        self.assertEqual(list(map(shell.fits_cmd, ["5 %", "a\nb", "%TEMP%"])), [True, False, False])

    def test_the_install_hint_reaches_the_python_of_qgis(self):
        self.assertIn("OSGeo4W Shell", shell.install_hint("scipy", "win32"))
        self.assertIn(" 'python -m pip install scikit-learn'", shell.install_hint("sklearn", "win32"))
        with mock.patch("sys.executable", "/Applications/QGIS-LTR.app/Contents/MacOS/QGIS"):
            self.assertRegex(shell.install_hint("scipy", "darwin"), r"MacOS.bin.python3'? -m pip install scipy")
