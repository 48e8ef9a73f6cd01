"""What the commands that rewrite a model share, whatever the model's format."""
