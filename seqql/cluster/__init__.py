"""The same answers from many machines: the EVE schemes of Joshi, Karypis and Kumar, on Dask."""
