"""How well a recogniser's answers agree with the truth."""
