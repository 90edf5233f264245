"""A batch without its padding, for the layers that treat each token alone."""

from torch import Tensor


class Packing:
    """Turns [b, t, d] into the [n, d] that `mask` marks, and back. With no mask it changes nothing."""

    def __init__(self, mask: Tensor | None = None) -> None:
        self._mask = mask
        self._kept = None if mask is None else mask.flatten().nonzero().squeeze(1)

    def pack(self, padded: Tensor) -> Tensor:
        return padded if self._kept is None else padded.flatten(0, 1).index_select(0, self._kept)

    def pad(self, packed: Tensor) -> Tensor:
        if self._mask is None or self._kept is None:
            return packed
        padded = packed.new_zeros(self._mask.numel(), packed.shape[1]).index_copy_(0, self._kept, packed)
        return padded.view(*self._mask.shape, -1)
