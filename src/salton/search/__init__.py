"""The one search path: plan, retrieve, fuse, reorder, page, collect and explain."""
