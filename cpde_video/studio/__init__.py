"""The local web app. It neither learns nor scores, and only `engine` and what that imports need torch."""
