"""The steps of each lesson's project, lettered as in 4.A."""
