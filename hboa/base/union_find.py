"""Disjoint sets, as links that lead from each member towards its set's root."""

from hboa.base.arrays import Indices, unsigned
from hboa.base.compiled import inlined


@inlined
def root_of(links: Indices, member: int) -> int:
    """Also halves the path, for the next search."""
    at = unsigned(member)
    while links[at] != at:
        links[at] = links[links[at]]
        at = links[at]
    return at
