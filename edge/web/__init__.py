"""The teachers' pages over HTTP, served by a process of their own."""
