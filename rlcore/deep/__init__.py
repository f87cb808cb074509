"""What the deep learners share. All of a run's seeds train at once, so every array has the seeds as its first axis."""
