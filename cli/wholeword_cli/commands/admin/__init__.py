"""These commands are for whoever operates a service. They read its settings and open its database."""
