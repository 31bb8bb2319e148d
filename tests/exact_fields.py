"""The fields of buried point sources, and their transforms, from the formulas alone."""

import numpy as np


def point_mass(east, north, depth):
    """The downward pull at those offsets from the source, in metres."""
    return 1e9 * depth / (east**2 + north**2 + depth**2) ** 1.5


def dipole(inclination, declination):
    """The total-field anomaly of a sphere that is magnetised along the Earth's field."""
    dip, azimuth = np.radians([inclination, declination])

    def field(east, north, depth):
        squared = east**2 + north**2 + depth**2
        along = np.cos(dip) * (east * np.sin(azimuth) + north * np.cos(azimuth)) - np.sin(dip) * depth
        return 1e11 * (3 * along**2 / squared - 1) / squared**1.5

    return field


def transforms(field, east, north, depth, height):
    """The derivatives are differences over one metre."""
    to_east = field(east + 0.5, north, depth) - field(east - 0.5, north, depth)
    to_north = field(east, north + 0.5, depth) - field(east, north - 0.5, depth)
    down = field(east, north, depth - 0.5) - field(east, north, depth + 0.5)
    horizontal = np.hypot(to_east, to_north)
    return {
        "reduction_to_pole": dipole(90, 0)(east, north, depth),
        "vertical_derivative": down,
        "horizontal_gradient": horizontal,
        "analytic_signal": np.hypot(horizontal, down),
        "tilt": np.arctan2(down, horizontal),
        "upward": field(east, north, depth + height),
    }
