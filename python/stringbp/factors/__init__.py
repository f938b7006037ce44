"""The factor protocol and its implementations."""
