"""What every other package stands on: array types, input checks, file and kernel tools."""
