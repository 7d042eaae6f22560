"""CPDE's primitive-enhancing core (Zou et al., ACM MM 2020), which video and images share.

`head` has the cosine classifier with abs(W), `er` equation 6, and `sparseness` the term of section 3.4.
"""
