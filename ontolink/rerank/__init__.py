"""Re-rankers: models that read the text around scored candidates, and change their scores."""
