"""The second factor of a login: codes from an authenticator app, and backup codes."""
