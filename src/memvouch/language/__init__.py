"""Reading text: its meaning, its risk, its credentials and its claims."""
