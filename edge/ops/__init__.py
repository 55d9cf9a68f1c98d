"""What a technician runs on the box."""
