"""Training across processes. Rank 0 runs the ordinary job, and gives the others their orders."""
