"""What a model can do, and each kind of model behind that."""
