"""The central server's side. See docs/collector.md."""
