"""Celery workers claim jobs and run them in child processes.

The work itself is in the service's job kinds.
"""
