"""What the tools that make belief maps share."""

from __future__ import annotations

BELIEF_MAP = (
    "Belief map",
    "Four bands: belief (Bel), disbelief (Dis), uncertainty (Unc) and plausibility (Pls). Bel ranks the ground.",
)
