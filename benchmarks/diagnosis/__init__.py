"""Diagnosis, measured on real runs whose cause is known because it was planted. docs/diagnosis.md has the method."""
