"""The Univariate Flagging Algorithm and its estimators."""
