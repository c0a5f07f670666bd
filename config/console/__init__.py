"""The admin site: its navigation, home page, roles and logins."""
