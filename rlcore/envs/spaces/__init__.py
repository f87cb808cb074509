"""From observation and action spaces to the numbers that tables and networks work on."""
