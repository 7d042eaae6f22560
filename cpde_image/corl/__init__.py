"""CORL (He, Kortylewski and Yuille, WACV 2023).

The equations are reconstructed from the paper's prose, and have not been checked against its own.
"""
