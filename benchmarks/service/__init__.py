"""These benchmarks start a real service, or call one that is running."""
