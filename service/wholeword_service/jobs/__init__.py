"""Jobs: submitting, following and ending them."""
