"""The Flags tab."""
