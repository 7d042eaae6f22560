"""Temporal heads: from frame features [B, T, D] to one embedding a clip. One file for each kind."""
