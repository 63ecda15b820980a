"""Character labels for photos that have only word labels, by TextFuseNet's weak supervision."""

from .photo import Mined, Rules, mine_sample
from .rule import Verdict, mine_characters

__all__ = ["Mined", "Rules", "Verdict", "mine_characters", "mine_sample"]
