"""Polygon geometry on plain arrays. Nothing here knows of files."""
