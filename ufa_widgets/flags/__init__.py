"""The Univariate Flagging Algorithm: the threshold search, its corrections, and scores from flags."""
