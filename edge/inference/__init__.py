"""The shipped networks and the runtime that executes them."""
