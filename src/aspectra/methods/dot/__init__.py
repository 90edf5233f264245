"""DOT: a T5 counts a sentence's quads, then writes each in an order of its own."""

from aspectra.methods.dot.decoder import DotDecoder, DotSettings
from aspectra.model.method import Method

METHOD = Method(DotDecoder, DotSettings)
