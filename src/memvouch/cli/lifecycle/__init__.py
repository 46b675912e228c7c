"""Commands that take memories back or narrow them."""
