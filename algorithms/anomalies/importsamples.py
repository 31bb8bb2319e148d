from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsProcessingParameterCrs, QgsProcessingParameterFile

from ...core.errors import InputError
from ...core.raster.tables import TEXT_FILES, WORKBOOKS
from ...core.tasks.anomalies.importsamples import import_samples
from .. import parameters as p
from ..run import Run
from ..tool import Tool

FILES = f"Text files and workbooks ({' '.join(f'*{suffix}' for suffix in TEXT_FILES + WORKBOOKS)});;All files (*.*)"


class ImportSamples(Tool):
    ID = "importsamples"
    TITLE = "Import samples"
    PAGE = "samples"
    TAGS = ("csv", "excel", "xlsx", "workbook", "laboratory", "certificate", "assay", "geochemistry", "qaqc")
    TILED = False
    HELP = """
        Reads a CSV file or workbook as the laboratory sent it, and gives points or a table with a numeric field for
        each element.

        Titles, rows of methods, units and limits, repeated headings, totals and footnotes can all stay in the file.
        Sheets with like columns are joined.

        Units and results such as '<0.01' are kept for the other tools. Blanks, standards and duplicates are marked,
        and stay out of their statistics. The report shows what was read and set aside, and any step in level between
        batches.
    """

    def declare(self) -> Iterable[Any]:
        file = QgsProcessingParameterFile("INPUT", "Laboratory file", fileFilter=FILES)
        crs = QgsProcessingParameterCrs("CRS", "CRS of the coordinates", optional=True)
        heading = "Its heading. Empty finds it by its usual names, such as {}."
        sheet = "Empty joins all sheets with like columns."
        encoding = "Of a text file that is not UTF-8. Excel's plain CSV is often Windows-1252."
        yield p.helped(file, "A CSV or other text file, or an Excel or OpenDocument workbook.")
        yield p.text("X_FIELD", "Easting or longitude", heading.format("x, Easting or Long"))
        yield p.text("Y_FIELD", "Northing or latitude", heading.format("y, Northing or Lat"))
        yield p.helped(crs, "Empty takes longitude and latitude for WGS 84, and leaves other coordinates without one.")
        yield p.advanced(p.text("SHEET", "Sheet", sheet))
        yield p.advanced(p.text("ENCODING", "Encoding", encoding))
        yield p.features_output("OUTPUT", "Samples", "Points, or a table if the file has no coordinates.")
        yield p.report()
        yield p.number_output("SAMPLE_COUNT", "Samples, without blanks, standards and duplicates")

    def execute(self, run: Run) -> dict[str, Any]:
        if not run.text("INPUT"):
            raise InputError(f"Choose a file for {run.label('INPUT')}.")
        imported = import_samples(
            run.text("INPUT"),
            x_field=run.text("X_FIELD"),
            y_field=run.text("Y_FIELD"),
            crs=run.stated_crs("CRS"),
            sheet=run.text("SHEET"),
            encoding=run.text("ENCODING"),
            job=run.job,
        )
        run.write("OUTPUT", imported.features)
        run.write_report(imported.describe)
        return {"SAMPLE_COUNT": int((imported.source.controls == "").sum())}
