"""Rasters of classes: cutting, buffering and regrouping them."""
