"""DABS: encode a sentence once, and query it for each given aspect."""

from aspectra.methods.dabs.decoder import DabsDecoder, DabsSettings
from aspectra.model.method import Method

METHOD = Method(DabsDecoder, DabsSettings)
