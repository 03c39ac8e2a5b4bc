"""Numba helpers, and the kernels that keyword and vector search share."""
