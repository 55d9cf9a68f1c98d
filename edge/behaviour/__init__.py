"""Per-seat probabilities to counted episodes."""
