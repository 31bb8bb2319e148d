"""Geosoft grids made to order."""

import struct
import zlib

import numpy as np


def write_grd(path, stored, order=1, compressed=False, rotation=0, base=0, multiplier=1, kind=None):
    """`stored` has its northern row first. Its south-west node is at (500,000, 7,000,000), and nodes are 50 × 80 m."""
    vectors, spacing = (stored[::-1], (50, 80)) if order == 1 else (stored[::-1].T, (80, 50))
    kind = "uif".index(stored.dtype.kind) if kind is None else kind
    layout = stored.itemsize + 1024 * compressed, kind, *vectors.shape[::-1], order
    header = struct.pack("<5i7d", *layout, *spacing, 500_000, 7_000_000, rotation, base, multiplier).ljust(512, b"\0")
    body = vectors.tobytes()
    if compressed:
        blocks = [bytes(16) + zlib.compress(vectors[at : at + 7].tobytes(), 1) for at in range(0, len(vectors), 7)]
        sizes = np.array([len(block) for block in blocks], "<i4")
        starts = (528 + 12 * len(blocks) + sizes.cumsum() - sizes).astype("<i8")
        body = struct.pack("<4i", 0, 2, len(blocks), 7) + starts.tobytes() + sizes.tobytes() + b"".join(blocks)
    path.write_bytes(header + body)
    return path
