"""How good a model is: metrics, rivals, subgroups, and where it disagrees with the expert."""
