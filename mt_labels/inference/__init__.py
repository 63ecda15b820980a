"""From a model's output to polygons. Nothing here needs torch."""
