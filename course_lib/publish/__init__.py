"""What only a lecturer or an author runs: notebooks from top to bottom, handouts, figures."""
