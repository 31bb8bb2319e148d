"""Rasters of any size, tile by tile. The only code that imports GDAL."""
