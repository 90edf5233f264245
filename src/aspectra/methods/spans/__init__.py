"""The single-pass extractor: one encoding, read for each (aspect, opinion) pair."""

from aspectra.methods.spans.decoder import SpansDecoder, SpansSettings
from aspectra.model.method import Method

METHOD = Method(SpansDecoder, SpansSettings)
