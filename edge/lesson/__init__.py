"""Windows and lesson totals."""
