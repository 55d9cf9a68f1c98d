"""People to seats."""
