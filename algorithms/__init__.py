"""The Processing tools. With plugin.py, the only code that imports qgis."""
