"""Evidential belief functions: estimating them, stating them, combining them and treating their evidence."""
