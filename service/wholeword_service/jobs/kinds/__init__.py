"""Each kind of job in the table of `schemas/job_kinds.py` has one module here.

The module has `run`, which a worker calls. A kind that callers submit also has `submit`, which its route
calls. The API process imports such a module and must not import Numba, so its `run` imports the engine's
heavy parts itself.
"""
