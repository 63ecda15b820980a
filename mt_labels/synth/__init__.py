"""Seeded scenes of straight, turned and curved words, with exact word and character labels."""

from .folder import write_scenes
from .materials import Materials, load_materials
from .scene import make_scene

__all__ = ["Materials", "load_materials", "make_scene", "write_scenes"]
