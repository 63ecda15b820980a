"""Files and photos in, and the one way that anything is written out."""
