"""Counting, weighing and naming the words of topics and clusters."""
