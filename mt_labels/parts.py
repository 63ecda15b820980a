"""Instances that are drawn in far parts, of which each has the text of the whole."""

import numpy as np

from mt_labels.arrays import Flags
from mt_labels.sample import Sample


def are_parts(sample: Sample) -> Flags:
    """The instances whose outline shows only a piece of their text."""
    return np.array(["part" in attributes for attributes in sample.attributes], bool)
