"""The Python module imports this, but uses it only for persistent values, which the cases leave out."""
