"""These modules name, rename and delete resources of any kind."""
