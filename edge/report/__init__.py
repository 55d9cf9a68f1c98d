"""What a person reads after a lesson."""
