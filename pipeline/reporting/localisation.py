"""How many marks lie on true heads."""

import numpy as np

FREE = -1  # the owner of a head that has no mark


def count_matches(marks: np.ndarray, heads: np.ndarray, radius: float) -> int:
    """The most pairs of a mark and a head at most `radius` apart, with no point in two pairs.

    Both are [N, 2]. The search is Pothen and Fan's.
    """
    if not len(marks) or not len(heads):
        return 0
    near = _neighbours(marks[marks[:, 0].argsort()], heads[heads[:, 0].argsort()], radius)
    owners, unmatched = np.full(len(heads), FREE), list(range(len(marks)))
    while True:
        unseen = np.ones(len(heads), bool)
        left = [mark for mark in unmatched if not _make_room(mark, near, owners, unseen)]
        if left == unmatched:
            return len(marks) - len(left)
        unmatched = left


def _neighbours(marks: np.ndarray, heads: np.ndarray, radius: float) -> list[np.ndarray]:
    """The indices of the heads near each mark. The heads are in the order of their x."""
    bands = np.searchsorted(heads[:, 0], marks[:, :1] + (-radius - 1, radius + 1))
    return [
        start + np.flatnonzero(np.hypot(*(heads[start:stop] - mark).T) <= radius)
        for mark, (start, stop) in zip(marks, bands, strict=True)
    ]


def _make_room(mark: int, near: list[np.ndarray], owners: np.ndarray, unseen: np.ndarray) -> bool:
    """Gives the mark a head, if a chain of other marks can each move on to another."""
    chain, taken = [mark], list[int]()
    while chain:
        options = near[chain[-1]][unseen[near[chain[-1]]]]
        if not len(options):
            del chain[-1], taken[-1:]
            continue
        head = options[owners[options].argmin()]  # a free one, if there is any
        unseen[head] = False
        taken.append(head)
        if owners[head] == FREE:
            owners[taken] = chain
            return True
        chain.append(owners[head])
    return False


def match_scores(matched: int, marks: int, heads: int) -> dict[str, float]:
    shares = matched / max(marks, 1), matched / heads, 2 * matched / (marks + heads)
    return {
        name: round(x, 3) for name, x in zip(("precision", "recall", "f1"), shares, strict=True)
    }
