"""These modules compute what the templates show: chart geometry, tables of figures and token chips."""
