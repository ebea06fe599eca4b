"""What each kind of job does. It runs in a child process, the only one that imports the kernels."""
