"""Jobs are submitted, followed and ended here. `kinds/` holds the work of each kind."""
