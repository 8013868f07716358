"""The samplers of the six lessons, each with the exact answer that it is checked against."""
