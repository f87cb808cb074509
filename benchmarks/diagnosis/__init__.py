"""Diagnosis, measured on real runs whose cause is known because it was planted. results/diagnosis.md has the method."""
