"""Labels that the photo contradicts, likeliest first."""
