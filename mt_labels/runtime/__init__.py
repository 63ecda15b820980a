"""Compiling, memory, worker processes and progress. Nothing here knows of labels."""
