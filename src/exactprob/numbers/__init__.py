"""The one door through which numbers come in and go out."""
