"""The C kernels, and the tables and chunks as they need them."""
