"""The mathematics, on plain arrays. Every scatter matrix here is divided by n."""
