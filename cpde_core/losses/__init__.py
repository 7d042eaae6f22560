"""CPDE's loss terms, one a file."""
