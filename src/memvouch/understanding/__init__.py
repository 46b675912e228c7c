"""What a text says and what it would do: assertions, risk and claims."""
