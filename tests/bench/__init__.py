"""`make bench`: each workload beside its peers, in one interleaved run. The method is in docs/speed.md."""
