"""Simulated soles and scans, with exact truth."""
