"""One module a format, and the rules that they share."""
