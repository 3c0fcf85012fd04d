"""Putting files together: those of one capture become one run, and counters borrow the times of another."""
