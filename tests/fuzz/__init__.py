"""Fuzzers for all that the library parses. See docs/testing.md."""
