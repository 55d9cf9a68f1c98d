"""Tools that run away from the box."""
