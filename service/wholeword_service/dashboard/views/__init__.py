"""These modules compute what only the dashboard shows. The views of a report are in `wholeword_reports`."""
