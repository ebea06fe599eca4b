"""This package holds what the Numba kernels share: decorators, a cache, threads and large arrays."""
