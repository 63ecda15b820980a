"""TextFuseNet: its network, its fusion and its training samples."""
