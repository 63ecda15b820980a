"""Reading and writing label files. `registry.FORMATS` lists the formats, one module each."""
