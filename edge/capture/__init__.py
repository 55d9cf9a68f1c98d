"""Video files and frame folders, as timed frames."""
