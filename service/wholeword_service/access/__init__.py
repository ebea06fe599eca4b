"""Workspaces, keys and quotas decide what a caller may do."""
