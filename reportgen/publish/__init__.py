"""The history store and GitHub. The only code that uses the network."""
