"""From samples to a folder of another tool's files."""
