"""A command does its work either in this process (`local`) or as a job on a service (`remote`)."""
