"""Celery workers that run the jobs."""
