"""Labels that the photo contradicts, likeliest first."""

from .run import Audit, audit_dataset
from .suspects import KINDS, LIKELY, Suspect

__all__ = ["KINDS", "LIKELY", "Audit", "Suspect", "audit_dataset"]
