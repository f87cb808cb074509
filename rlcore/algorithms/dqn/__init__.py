"""DQN and its extensions, up to Rainbow."""
