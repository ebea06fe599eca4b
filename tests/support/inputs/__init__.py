"""These modules write the files that users upload."""
