"""The HTTP service behind `aspectra serve`. Its routes are public, and its Python names are not.

A request passes the `gate`, is checked against the `schema`, and waits in the `batcher` for a worker thread.
"""
