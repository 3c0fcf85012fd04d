"""The data that the stages exchange. This package imports no other stage."""
