"""Maps and MDPs that users write as text."""
