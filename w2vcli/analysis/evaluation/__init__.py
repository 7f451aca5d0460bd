"""`w2v evaluate`: reads sets of analogies and of rated word pairs, and scores vectors on them."""
