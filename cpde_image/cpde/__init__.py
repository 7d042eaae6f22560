"""CPDE for images (Zou et al., ACM MM 2020): primitive discovery, and the whole loss."""
