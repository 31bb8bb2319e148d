"""What the plugin adds to QGIS's own window."""
