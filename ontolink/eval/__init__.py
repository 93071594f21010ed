"""Scores for any linker, the baselines that ours is compared with, and the experiments that compare them."""
