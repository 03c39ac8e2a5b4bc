"""The index itself: manifest, snapshots, segments, postings, merges and commits."""
