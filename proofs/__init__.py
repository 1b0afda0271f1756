"""Merkle trees and signed notes. Pure: no I/O, no clock, no randomness."""
