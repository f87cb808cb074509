"""What update rules remember beside their table: eligibility traces, recent steps, a model, a priority queue."""
