"""Score any detector by the benchmarks' own protocols."""

from .protocols import PROTOCOLS
from .result import REMARKS, Evaluation
from .scoring import evaluate, sweep

__all__ = ["PROTOCOLS", "REMARKS", "Evaluation", "evaluate", "sweep"]
