"""Frames to people. Pixels end here."""
