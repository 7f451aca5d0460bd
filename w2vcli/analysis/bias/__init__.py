"""`w2v bias`: association tests, and words ranked along an axis."""
