"""Commands that set a store up, serve it and look after it."""
