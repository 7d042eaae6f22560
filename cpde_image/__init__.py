"""Few-shot image recognition: CPDE with its split and rotation heads, and CORL."""
