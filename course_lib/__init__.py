"""The samplers, figures and exercises behind the course From Dice to Topics."""
