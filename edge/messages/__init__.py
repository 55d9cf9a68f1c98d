"""The closed types of all that may leave the box."""
