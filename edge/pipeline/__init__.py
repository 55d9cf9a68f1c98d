"""The steps from frames to stored windows."""
