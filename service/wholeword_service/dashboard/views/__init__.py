"""What the templates show, worked out from reports and tokens. Nothing here knows of the web."""
