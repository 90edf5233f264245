"""Files of labels, in users' layouts and in the research formats."""
