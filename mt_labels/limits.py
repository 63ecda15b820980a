"""The largest inputs accepted. Below them, cost grows linearly."""

MAX_COORDINATE = 1e6
MAX_VERTICES = 10_000
MAX_INSTANCES = 100_000
MAX_PIXELS = 250_000_000
MAX_STRIDE = 32
