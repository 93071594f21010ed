"""What a model may say."""
