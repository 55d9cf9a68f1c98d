"""Teaches the shipped networks one room, with no training framework."""
