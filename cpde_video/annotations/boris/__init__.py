"""BORIS (Friard and Gamba 2016): its exported tables and its project files."""
