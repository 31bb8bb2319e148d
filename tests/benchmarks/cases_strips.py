"""A compressed TIFF of one strip, beside the same layer as programs usually write it."""

from cases_wofe import untuned
from osgeo import gdal


def in_strips(dtype, rows):
    def layers(data):
        (source,) = data.classes(1) if dtype == "uint8" else data.measurements(1)
        options = ["COMPRESS=DEFLATE", "ZLEVEL=1", f"BLOCKYSIZE={rows or data.side}"]

        def make(path):
            gdal.Translate(str(path), source, creationOptions=options).FlushCache()

        return [data.made(f"strips_{dtype}_{rows}.tif", make)]

    return layers


CASES = [
    untuned(f"one {dtype} layer in {layout}", in_strips(dtype, rows))
    for dtype in ("float32", "uint8")
    for layout, rows in (("one compressed strip", None), ("ordinary compressed strips", 1))
]
