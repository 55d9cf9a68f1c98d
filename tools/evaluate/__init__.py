"""Measures the shipped engines. See engines/README.md."""
