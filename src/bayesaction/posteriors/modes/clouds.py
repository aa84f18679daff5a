"""A cloud of draws in a few dimensions: its own axes, its hills, and its density at a point."""

from typing import NamedTuple, Self

import numpy as np

from bayesaction.arrays import Floats, Indices

_SURVEYED = 2000
_NEIGHBOURS, _LINKS = 48, 12
_PROMINENCE = 5.5  # Standard errors of the log density by which a hill must rise above its pass.


def share_below(values: Floats, shares: Floats, level: float | Floats) -> Floats:
    """The quantile on the last axis."""
    found: Floats = np.quantile(values, level, axis=-1, weights=shares, method="inverted_cdf")
    return found


def _moments(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Without BLAS, whose own threads would fight those of the pool."""
    shares = weights / weights.sum()
    mean = np.einsum("in,n->i", values, shares)
    offsets = values - mean[:, np.newaxis]
    return mean, np.einsum("in,jn->ij", offsets * shares, offsets)


class Cloud(NamedTuple):
    """Draws θ = centre + axes·u, where u, shaped (rank, draws), has about unit spread in every direction."""

    centre: Floats
    axes: Floats
    u: Floats
    shares: Floats
    """Each draw's probability. They may cover only part of the posterior."""

    @classmethod
    def of(cls, values: Floats, shares: Floats) -> Self:
        """Whiten (dimensions, draws) values, with t weights so that heavy tails do not set the axes."""
        low, centre, high = share_below(values, shares, np.array([0.1, 0.5, 0.9]))
        scale = np.where(high > low, high - low, 1.0)
        scaled = (values - centre[:, np.newaxis]) / scale[:, np.newaxis]
        u = scaled
        for _ in range(4):
            weights = shares / (len(u) + 4 + (u * u).sum(axis=0))
            mean, covariance = _moments(scaled, weights)
            scaled, centre = scaled - mean[:, np.newaxis], centre + scale * mean
            variances, vectors = np.linalg.eigh(covariance)
            # Draws that obey a linear constraint, as on a simplex, span fewer dimensions.
            kept = variances > 1e-9 * variances[-1]
            axes = vectors[:, kept] * np.sqrt(variances[kept])
            if kept.all():  # The axes nearest to θ's own, along which bounds usually lie.
                axes = axes @ vectors.T
            u = np.einsum("ij,jn->in", np.linalg.pinv(axes), scaled, order="C")
        return cls(centre, scale[:, np.newaxis] * axes, u, shares)

    def place(self, theta: Floats) -> Floats:
        lengths = np.maximum(np.linalg.norm(self.axes, axis=1), 1e-300)
        place: Floats = np.linalg.pinv(self.axes / lengths[:, np.newaxis]) @ ((theta - self.centre) / lengths)
        return place

    def effective_size(self) -> float:
        return float(self.shares.sum() ** 2 / (self.shares**2).sum())

    def log_density(self, place: Floats) -> tuple[float, float]:
        """The log of θ's density and its variance, from a normal curve fitted to the draws near `place`."""
        rank, offsets = len(self.u), self.u - place[:, np.newaxis]
        distances = (offsets * offsets).sum(axis=0)
        reach = float(share_below(distances, self.shares, min(6 / np.sqrt(self.effective_size()), 0.9)))
        weights = self.shares * np.exp(-distances * rank / (2 * max(reach, 1e-300)))
        mean, covariance = _moments(offsets, weights)
        covariance += 1e-12 * np.eye(rank)
        log_normal = -(mean @ np.linalg.solve(covariance, mean) + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2
        log_volume = np.log(np.abs(np.diag(np.linalg.qr(self.axes, mode="r")))).sum()
        variance = (1 + rank / 2) * (weights**2).sum() / weights.sum() ** 2
        return float(np.log(weights.sum()) + log_normal - log_volume), float(variance)

    def hills(self) -> Indices:
        """Each draw's hill, numbered from the highest.

        The nearest-neighbour density of a sample of the draws is flooded from the top down; a hill that is not
        prominent joins the higher one that it meets (Chazal, Guibas, Oudot and Skraba's clustering by persistence).
        """
        from scipy.spatial import KDTree

        passed = np.cumsum(self.shares)
        picked = np.searchsorted(passed, (np.arange(_SURVEYED) + 0.5) / _SURVEYED * passed[-1])
        points, repeats = np.unique(self.u[:, picked].T, axis=0, return_counts=True)
        neighbours = min(_NEIGHBOURS, len(points) // 4)
        if neighbours < _LINKS:
            return np.zeros(len(self.shares), np.intp)
        tree = KDTree(points)
        distances, near = (np.asarray(each) for each in tree.query(points, neighbours))
        masses = np.minimum(repeats, 8 * np.median(repeats))  # A sampler that stuck makes no hill.
        heights = np.log(masses[near].sum(axis=1)) - len(self.u) * np.log(distances[:, -1])
        summits = _summits(heights, near[:, 1:_LINKS], _PROMINENCE / np.sqrt(neighbours))
        ranks: Indices = np.unique(-heights[summits], return_inverse=True)[1]
        return ranks[tree.query(self.u.T)[1]] if ranks.any() else np.zeros(len(self.shares), np.intp)


def _summits(heights: Floats, links: Indices, prominence: float) -> Indices:
    height, linked = heights.tolist(), links.tolist()
    above: dict[int, int] = {}

    def summit(point: int) -> int:
        while above[point] != point:
            point = above[point]
        return point

    for point in np.argsort(-heights).tolist():
        higher = [each for each in linked[point] if each in above]
        above[point] = summit(max(higher, key=height.__getitem__)) if higher else point
        for other in higher:
            lower, upper = sorted((summit(point), summit(other)), key=height.__getitem__)
            if height[lower] - height[point] < prominence:
                above[lower] = upper
    return np.array([summit(point) for point in range(len(height))])
