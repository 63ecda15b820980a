"""Training targets from polygons: those of MT, DB, PAN and PSENet."""

from .mt import Targets, make_targets

__all__ = ["Targets", "make_targets"]
