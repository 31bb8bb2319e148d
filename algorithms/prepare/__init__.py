"""Prepare evidence: from survey data to rasters on the study grid."""
