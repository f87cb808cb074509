"""What is saved of each kind of learner."""
