"""Trains the two shipped networks. See docs/training.md."""
