"""`w2v plot`: chooses words, projects them into the plane, and draws them with labels."""
