from __future__ import annotations

from ...core.belief.learner import EvidentialBelief
from .belief_output import BELIEF_MAP
from .method import LearnerTool


class EvidentialBeliefTool(LearnerTool):
    ID = "evidentialbelief"
    TITLE = "Evidential belief"
    PAGE = "evidential-belief"
    TAGS = ("ebf", "dempster", "shafer", "disbelief", "uncertainty", "plausibility")
    HELP = """
        Maps belief, disbelief, uncertainty and plausibility from how the known deposits favour each class of evidence.

        Belief ranks the ground; it is not a probability. Classes without deposits and ground without data are wholly
        uncertain. The report plots belief per class and flags evidence that may be spurious.

        Several layers are combined with one operator, in the order of their names. To mix AND and OR, make a belief
        map of each layer over the same study area and join them with Combine beliefs, as the ready models do.
    """
    LEARNER = EvidentialBelief
    MAP = BELIEF_MAP
    TABLE = ("Beliefs table", "Area, deposits, Bel, Dis, Unc and Pls for every class.")
