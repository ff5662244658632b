"""What is deployed: one interface for every form of model, its file and its exports."""
