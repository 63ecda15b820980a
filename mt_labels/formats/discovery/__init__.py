"""Which files of a source are labels, in which format, and of which photos."""
