"""The training loops: an update rule's, over a transition table or real environments, and a planner's."""
