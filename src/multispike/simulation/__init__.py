"""From options to runs, and from runs to tables."""
