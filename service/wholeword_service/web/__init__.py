"""What every route shares: errors, uploads, limits and dependencies."""
