"""The YAML config, as strict types."""
