"""What the training of all methods shares: data, the loop, selection and export."""
