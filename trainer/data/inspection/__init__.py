"""What `leafedge inspect` finds in a set of photos. It needs no TensorFlow."""
