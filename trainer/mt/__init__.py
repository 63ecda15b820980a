"""The MT network and its losses."""
