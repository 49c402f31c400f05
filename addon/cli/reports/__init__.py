"""A run's results for a terminal or a log, as JSON, and as a page."""
