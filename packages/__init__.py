"""Making what is shipped: the image, and the files that follow from others."""
