"""The hardware that trains a model: threads, a GPU, or MPI ranks."""
