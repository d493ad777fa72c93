"""How many marks lie on true heads."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree


def count_matches(marks: np.ndarray, heads: np.ndarray, radius: float) -> int:
    """The most pairs of a mark and a head at most `radius` apart, with no point in two pairs.

    Both are [N, 2].
    """
    m, n = len(marks), len(heads)
    if not m or not n:
        return 0
    near = KDTree(marks).sparse_distance_matrix(KDTree(heads), radius, output_type="ndarray")
    # As a flow, because scipy's `maximum_bipartite_matching` stalls on a dense crowd.
    source, sink = m + n, m + n + 1
    starts = np.concatenate([np.full(m, source), near["i"], m + np.arange(n)], dtype=np.int32)
    ends = np.concatenate([np.arange(m), m + near["j"], np.full(n, sink)], dtype=np.int32)
    graph = csr_array((np.ones_like(starts), (starts, ends)), shape=(sink + 1, sink + 1))
    return int(maximum_flow(graph, source, sink).flow_value)


def match_scores(matched: int, marks: int, heads: int) -> dict[str, float]:
    shares = matched / max(marks, 1), matched / heads, 2 * matched / (marks + heads)
    return {
        name: round(x, 3) for name, x in zip(("precision", "recall", "f1"), shares, strict=True)
    }
