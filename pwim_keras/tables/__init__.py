"""Files to rows, and rows to files. What the rows mean is for `data` to say."""
