"""The sidebar, which describes an experiment."""
