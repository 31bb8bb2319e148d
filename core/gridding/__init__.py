"""Estimating values between samples."""
