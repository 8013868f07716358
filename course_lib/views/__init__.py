"""The elaborate figures of the lessons: one module per lesson."""
