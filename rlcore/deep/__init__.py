"""Learners that approximate their values, and the parts they share. Every array has the seeds as its first axis."""
