"""These modules measure speed, memory and quality. Run one as `python -m benchmarks.<name> FILES...`."""
