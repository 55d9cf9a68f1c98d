"""The gate between local results and messages."""
