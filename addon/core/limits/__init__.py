"""Joint limits for a rig that has none, from its anatomy and from how it moves."""

from .body import Suggestion, suggest_limits
from .ranges import JointRange

__all__ = ["JointRange", "Suggestion", "suggest_limits"]
