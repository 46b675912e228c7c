"""What happens inside a run: recalls, answers and guarded actions."""
