"""The sequence of states that gains most, less the costs of its switches."""

from collections import deque

import numpy as np

from cpde_video.footage.tracks import Track


class Viterbi:
    """A state is a chain of as many nodes as its shortest duration, of which the last may repeat."""

    def __init__(self, track: Track) -> None:
        shortest = np.array(track.shortest_steps)
        self._states = np.repeat(np.arange(len(shortest)), shortest)
        lasts = shortest.cumsum() - 1
        firsts, nodes = lasts + 1 - shortest, np.arange(len(self._states))
        self._moves = np.full((len(nodes), len(nodes)), -np.inf)  # to and from
        self._moves[nodes[1:], nodes[:-1]] = 0
        self._moves[np.ix_(firsts, lasts)] = -np.array(track.switch_costs).T
        self._moves[lasts, lasts] = 0
        # Footage may begin, as it may end, in the middle of a state.
        self._totals = np.zeros(len(nodes))
        self._origins: deque[np.ndarray] = deque()

    def push(self, gains: np.ndarray, continuity: np.ndarray) -> None:
        """Go on by the steps of `gains` [n, states]. `continuity` [n], above 0, scales each one's switch costs."""
        nodes = np.arange(len(self._states))
        for gain, factor in zip(gains[:, self._states], continuity.tolist(), strict=True):
            options = (self._moves if factor == 1 else factor * self._moves) + self._totals
            origins = options.argmax(1)
            self._totals = options[nodes, origins] + gain
            self._origins.append(origins)

    def pop(self, lag_steps: int) -> list[int]:
        """Settle the states of the steps that wait, but for the last `lag_steps`."""
        node, path = self._totals.argmax(), []
        for origins in reversed(self._origins):
            path.append(node)
            node = origins[node]
        settled = path[lag_steps:][::-1]
        for _ in settled:
            self._origins.popleft()
        return self._states[settled].tolist()
