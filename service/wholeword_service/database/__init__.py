"""This package holds the database's connection, its tables and the code that migrates them."""
