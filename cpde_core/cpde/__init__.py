"""CPDE's primitive-enhancing core (Zou et al., ACM MM 2020), which video and images share.

Each loss has a file of its name: classification (equation 2), ER (6), sparseness (section 3.4) and their total (7).
`head` holds the weights W that the first three work on. The split loss (3) is for images alone.
"""
