"""What tasks with a report return."""

from __future__ import annotations

from typing import Any, ClassVar

from ..raster.job import Job, working
from .rasters import FilePath, destination


class Result:
    """Reports are made from results alone, so a task knows its report only by name."""

    REPORT: ClassVar[str]  # a module of core/report, whose `describe(result)` gives a `Report`
    job: Job

    def describe(self) -> Any:
        return report_module(self.REPORT).describe(self)

    def report(self, output: FilePath | None = None) -> str:
        """Write the report as one web page, and give its path."""
        path = destination(output, "report", ".html")
        with working(self.job) as job:
            staged = job.files.stage(path)
            staged.write_text(self.describe().html(job), encoding="utf-8")
        return path


def report_module(name: str) -> Any:
    # QGIS watches __import__, and not importlib, for what to forget when the plugin is updated.
    core = __name__.rsplit(".", 2)[0]
    return __import__(f"{core}.report.{name}", fromlist=["__name__"])
