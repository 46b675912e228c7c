"""Taking memories back, narrowing them and keeping them current."""
