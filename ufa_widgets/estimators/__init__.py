"""The scikit-learn classes and their shared base."""
