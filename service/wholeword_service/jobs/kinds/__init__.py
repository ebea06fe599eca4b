"""One module for each kind of job in the table of `schemas/job_kinds.py`.

Each has `run`, which a worker calls. A kind that callers submit also has `submit`, which its route calls. The
API process imports such a module and must not import Numba, so `run` imports the engine's heavy parts itself.
"""
