"""A rendered classroom with scripted, known behaviour."""
