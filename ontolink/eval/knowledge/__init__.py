"""The prior-knowledge study (Hier, Platt and Nguyen): what a model knows of IDs, and what fine-tuning does to that."""
