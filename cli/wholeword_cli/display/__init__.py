"""These modules write to the terminal: results, reports, progress and errors."""
