"""Single-use links: sign-in, invitation and password reset."""
